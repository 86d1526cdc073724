// The least that a webhook can do: Fastify, answering with a fixed patch or with nothing.
import { readFileSync } from 'node:fs';
import fastify from 'fastify';
import { SIDECAR } from './subjects.ts';

const [port, cert, key] = process.argv.slice(2);
const app = fastify({ https: { cert: readFileSync(cert), key: readFileSync(key) } });
const operations = [
  { op: 'add', path: '/spec/initContainers', value: [{ ...SIDECAR, restartPolicy: 'Always' }] },
];
const answers = {
  nothing: {},
  patch: { patchType: 'JSONPatch', patch: btoa(JSON.stringify(operations)) },
};

for (const [path, fields] of Object.entries(answers)) {
  app.post(`/${path}`, async ({ body }) => ({
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    response: { uid: body.request.uid, allowed: true, ...fields },
  }));
}
await app.listen({ host: '127.0.0.1', port: Number(port) });
