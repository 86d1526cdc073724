/** Placeholders in a job's body: a new UUID for each request, and each namespace in turn. */
export const UID = '@uid@';
export const NAMESPACE = '@namespace@';

export interface Job {
  url: string;
  ca: string;
  token?: string;
  body: string;
  namespaces: string[];
  connections: number;
  /** It ends at whichever of these comes first. */
  milliseconds: number;
  count: number;
  /** An AdmissionReview, or the pod as stored. */
  expects: 'review' | 'pod';
  /** What each patch must add, or each pod have. */
  sidecar?: string;
}

export interface Tally {
  admitted: number;
  /** By reason. */
  refused: Record<string, number>;
  seconds: number;
}
