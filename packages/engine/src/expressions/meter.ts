import type { ASTNode, Environment } from '@marcbachmann/cel-js';
import { Budget, CHARACTERS_PER_STEP } from './budget.ts';

/** The part of the library's evaluator through which every node is run. */
interface Evaluator {
  run(node: ASTNode, context: unknown): unknown;
}

/** Operators whose work grows with the size of their operands. */
const READS_OPERANDS = new Set(['call', 'rcall', '==', '!=', 'in', '+', '<', '<=', '>', '>=']);
/** Functions whose work, or result, can grow with the product of those sizes. */
const MULTIPLIES = new Set(['contains', 'indexOf', 'lastIndexOf', 'join', 'replace', 'split']);
/** An error records a stack and formats its source. */
const ERROR_STEPS = 50;

/** Makes an environment pay for what it evaluates, since the library has no cost limit. */
export class Meter {
  budget = new Budget();

  constructor(environment: Environment) {
    // The library hands its evaluator to a node, and to nothing else.
    const probe = environment.parse('true');
    Object.assign(probe.ast, { evaluate: (evaluator: Evaluator) => this.#attach(evaluator) });
    probe();
  }

  #attach(evaluator: Evaluator): void {
    const run = evaluator.run.bind(evaluator);
    let parent: ASTNode | undefined;
    let product = 1;

    evaluator.run = (node, context) => {
      this.budget.spend(1);
      const [caller, callerProduct] = [parent, product];
      [parent, product] = [node, 1];
      let value: unknown;
      try {
        value = run(node, context);
      } catch (error) {
        this.budget.spend(ERROR_STEPS);
        throw error;
      } finally {
        [parent, product] = [caller, callerProduct];
      }
      // An operand is paid for before the operator gets to work on it.
      if (caller && READS_OPERANDS.has(caller.op)) {
        const size = this.budget.read(value);
        if (caller.op === 'rcall' && MULTIPLIES.has(caller.args[0])) {
          product *= Math.max(size, 1);
          this.budget.spend(product / CHARACTERS_PER_STEP);
        }
      }
      return value;
    };
  }
}
