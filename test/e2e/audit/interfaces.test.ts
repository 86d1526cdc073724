import { afterAll, beforeAll, describe } from '@jest/globals';
import { useSandbox } from '../../support/sandbox.ts';
import { Trail } from '../../support/trail.ts';
import { testCommand } from './command.ts';
import { testDiscovery } from './discovery.ts';
import { testPage } from './page.ts';
import type { Served } from './store.ts';

const served = { sandbox: useSandbox({ parts: ['controlPlane', 'nats', 'audit'] }) } as Served;

beforeAll(() => {
  served.audit = served.sandbox.service('audit');
  served.trail = new Trail(served.sandbox);
});
afterAll(() => served.trail.close());

describe('the web page', () => testPage(served));
describe('pillion audit', () => testCommand(served));
describe('pillion audit from a plain kubeconfig', () => testDiscovery(served));
