// Apart from the record's schema, so that the web page can name them without loading zod.
export const RECORD_TYPES = ['admission', 'policy', 'namespace'] as const;
export const OUTCOMES = ['injected', 'skipped', 'refused'] as const;
