import { busSettings } from '@pillion/bus';
import { serviceSettings, setting } from '@pillion/runtime';

export const settings = {
  ...serviceSettings,
  ...busSettings,
  kubeconfig: setting
    .file()
    .optional()
    .describe("kubeconfig; by default the pod's service account"),
  // The least is two heartbeats of a watch with some slack, and the most is a promise to users.
  maxStalenessSeconds: setting
    .integer(8, 60)
    .default(60)
    .describe('how long to go on answering without contact with the API server'),
  streamReplicas: setting
    .integer(1, 5)
    .default(1)
    .describe('copies that NATS keeps of the ledger of recorded changes'),
};
