import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { type Budget, BUDGET_STEPS, ExpressionError } from './budget.ts';

/** RE2 allows no more, however repetitions are nested. */
const MOST_REPETITIONS = 1000;
/** Folding the case of a Unicode range visits each of its characters. */
const FOLDED_RANGE_STEPS = 5000;

const compiled = new LRUCache<string, RE2JS>({
  max: 2000,
  maxSize: 5 * BUDGET_STEPS,
  sizeCalculation: (pattern) => pattern.programSize(),
  memoMethod: (source) => RE2JS.compile(source),
});

/** Checks a pattern. What compiling it can cost at worst is paid first. */
export function checkPattern(source: string, budget: Budget): void {
  const counts = [...source.matchAll(/(\d+),?\}/g)].map(([, count]) => Math.max(Number(count), 1));
  const repetitions = counts.reduce((a, b) => Math.min(a * b, MOST_REPETITIONS), 1);
  const folded = /\(\?[a-zA-Z]*i/.test(source) && source.match(/\\x\{|\\[pP]|[^ -~]/g);
  budget.spend(source.length * repetitions + (folded ? folded.length * FOLDED_RANGE_STEPS : 0));
  try {
    compiled.memo(source);
  } catch {
    throw new ExpressionError('has a pattern that is not a valid RE2 regular expression');
  }
}

/** Takes time in proportion to the text, where JavaScript's own RegExp can backtrack for ever. */
export function matches(text: string, source: string, budget: Budget): boolean {
  const pattern = compiled.memo(source);
  budget.spend(((text.length + 1) * pattern.programSize()) / 8);
  return pattern.matcher(text).find();
}
