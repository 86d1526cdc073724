/** The API server answered, and the answer was no. */
export class KubeError extends Error {
  override name = 'KubeError';
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

/** There is no usable kubeconfig, or the API server did not answer. */
export class KubeUnreachableError extends Error {
  override name = 'KubeUnreachableError';
}

export function hasCode(error: unknown, ...codes: number[]): boolean {
  return error instanceof KubeError && codes.includes(error.code);
}
