import { type ASTNode, type Environment, EvaluationError } from '@marcbachmann/cel-js';
import { LIMITS } from '@pillion/api';
import { type Budget, ExpressionError } from './budget.ts';
import { celFor, LINEAR_MATCHES, type Subject } from './environment.ts';
import { checkPattern } from './patterns.ts';
import { unwrap } from './values.ts';

export interface Scope {
  /** Asked for only when there is an expression to evaluate. */
  variables(): Record<string, unknown>;
  budget: Budget;
}

export type Expression = (scope: Scope) => unknown;

/** A pod has no time to speak of, and the library parses durations by backtracking. */
const UNAVAILABLE = new Set(['timestamp', 'duration', LINEAR_MATCHES]);

const isNode = (value: unknown): value is ASTNode =>
  typeof value === 'object' && value !== null && 'op' in value;

function* nodesOf(node: ASTNode): Generator<ASTNode> {
  yield node;
  for (const child of [node.args].flat(3)) if (isNode(child)) yield* nodesOf(child);
}

function adapt(node: ASTNode, environment: Environment, budget: Budget): void {
  if ((node.op === 'call' || node.op === 'rcall') && UNAVAILABLE.has(node.args[0])) {
    throw new ExpressionError(`calls ${node.args[0]}(), which is not available`);
  }
  if (node.op === 'rcall' && node.args[0] === 'matches') {
    const [pattern] = node.args[2];
    if (pattern?.op !== 'value' || typeof pattern.args !== 'string') {
      throw new ExpressionError('calls matches() with something other than a quoted pattern');
    }
    checkPattern(pattern.args, budget);
    node.args[0] = LINEAR_MATCHES;
  }
  if (node.op === '?:') {
    // Lets `wanted ? 'text' : null` pass the type check.
    node.args.forEach((branch, index) => {
      if (branch.op === 'value' && branch.args === null) {
        node.args[index] = environment.parse('dyn(null)').ast;
      }
    });
  }
}

function doesNotCompile(error: unknown): ExpressionError {
  if (error instanceof ExpressionError) return error;
  const { summary = 'it is nested too deeply' } = error as { summary?: string };
  return new ExpressionError(`does not compile: ${summary}`);
}

/** The library's own messages quote values. A key is named only if the expression spells it out. */
function fails(error: unknown, source: string): ExpressionError {
  if (error instanceof ExpressionError) return error;
  if (!(error instanceof EvaluationError)) return new ExpressionError('cannot be evaluated');
  if (error.code === 'no_such_key') {
    const key = error.summary.replace('No such key: ', '');
    const what = source.includes(key) ? `the key "${key}"` : 'a key';
    return new ExpressionError(
      `reads ${what}, which is not there; if it is optional, use has() or .?key.orValue()`,
    );
  }
  const namesOnlyTypes = error.code.endsWith('_overload');
  return new ExpressionError(
    `fails: ${namesOnlyTypes ? error.summary : error.code.replaceAll('_', ' ')}`,
  );
}

/** Throws an `ExpressionError`, and so does the function that it returns. */
export function compileExpression(
  source: string,
  { subject, budget, type }: { subject: Subject; budget: Budget; type?: 'bool' },
): Expression {
  if (Buffer.byteLength(source) > LIMITS.expressionBytes) {
    throw new ExpressionError(`is longer than the limit of ${LIMITS.expressionBytes / 1024} KiB`);
  }
  budget.spend(source.length);
  const { environment, meter } = celFor(subject);
  let evaluate;
  try {
    // Inside a list, so that the root is run, and metered, like any other node.
    environment.parse(source);
    evaluate = environment.parse(`[${source}\n]`);
    for (const node of [...nodesOf(evaluate.ast)]) adapt(node, environment, budget);
    const checked = evaluate.check();
    if (checked.error) throw checked.error;
    if (type && checked.type !== 'list' && checked.type !== `list<${type}>`) {
      throw new ExpressionError('must be true or false');
    }
  } catch (error) {
    throw doesNotCompile(error);
  }

  return (scope) => {
    meter.budget = scope.budget;
    try {
      const value = unwrap((evaluate(scope.variables()) as unknown[])[0]);
      scope.budget.read(value);
      if (type && typeof value !== 'boolean') throw new ExpressionError('must be true or false');
      return value;
    } catch (error) {
      throw fails(error, source);
    }
  };
}
