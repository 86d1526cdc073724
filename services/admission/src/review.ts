import * as z from 'zod';

/** A request that is not an AdmissionReview, and so cannot be answered with one. */
export class MalformedReviewError extends Error {
  override name = 'MalformedReviewError';
  readonly statusCode = 400;
}

const reviewSchema = z.object({
  request: z.object({
    uid: z.string().min(1).max(128),
    kind: z.object({ kind: z.string() }).optional(),
    operation: z.string().default('CREATE'),
    subResource: z.string().optional(),
    namespace: z.string().max(253).default(''),
    userInfo: z.object({ username: z.string().optional() }).optional(),
    dryRun: z.boolean().nullish(),
    object: z.unknown(),
  }),
});
export type Review = z.infer<typeof reviewSchema>['request'];

/** A pod, with its managedFields, is about fifteen levels deep. */
const MOST_LEVELS = 100;
/** A shorter body cannot nest deeply enough to do harm, and is spared the scan. */
const SCAN_FROM_LENGTH = 16 * 1024;

function isTooDeep(json: string): boolean {
  let depth = 0;
  let inString = false;
  for (let at = 0; at < json.length && depth <= MOST_LEVELS; at++) {
    const character = json[at];
    if (character === '\\') at++;
    else if (character === '"') inString = !inString;
    else if (inString) continue;
    else if (character === '{' || character === '[') depth++;
    else if (character === '}' || character === ']') depth--;
  }
  return depth > MOST_LEVELS;
}

/** No message quotes the body: a pod's env holds secrets. */
export function parseReview(body: string): Review {
  if (body.length >= SCAN_FROM_LENGTH && isTooDeep(body)) {
    throw new MalformedReviewError(
      `the review is nested deeper than the limit of ${MOST_LEVELS} levels`,
    );
  }
  try {
    return reviewSchema.parse(JSON.parse(body)).request;
  } catch (error) {
    if (!(error instanceof z.ZodError))
      throw new MalformedReviewError('the review is not valid JSON');
    const field = error.issues[0]?.path.join('.') || 'request';
    throw new MalformedReviewError(`the review's ${field} is missing or of the wrong type`);
  }
}
