import { describe } from '@jest/globals';
import { useSandbox } from '../../support/sandbox.ts';
import { testCheck } from './check.ts';
import { testExamples } from './examples.ts';
import { testRestart } from './restart.ts';
import { testStatus } from './status.ts';

const sandbox = useSandbox();

describe('check', () => testCheck(sandbox));
describe('status', () => testStatus(sandbox));
describe('restart', () => testRestart(sandbox));
describe('the example policies', () => testExamples(sandbox));
