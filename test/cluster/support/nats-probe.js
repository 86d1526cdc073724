// Runs in a pod, with that pod's own settings. Sends each argument to NATS as a line of its
// protocol, and prints what comes back until a PING is answered or the connection ends.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { connect as secure } from 'node:tls';

const { env, argv } = process;
const { hostname: host, port } = new URL(env.PILLION_NATS_URL.split(',')[0]);
const login = { user: env.PILLION_NATS_USER, pass: env.PILLION_NATS_PASSWORD, verbose: false };
const trust = env.PILLION_NATS_CA_FILE
  ? { ca: readFileSync(env.PILLION_NATS_CA_FILE) }
  : { rejectUnauthorized: false };

const plain = connect({ host, port, timeout: 10_000 }).on('timeout', () => {
  console.log('no connection');
  process.exit();
});
const [greeting] = await once(plain, 'data');
console.log(`TLS required: ${JSON.parse(greeting.subarray('INFO'.length)).tls_required}`);

const socket = secure({ socket: plain, servername: host, ...trust });
socket.write([`CONNECT ${JSON.stringify(login)}`, ...argv.slice(2), 'PING', ''].join('\r\n'));
for await (const line of createInterface({ input: socket })) {
  if (line === 'PONG') break;
  if (line.startsWith('-ERR')) console.log(line);
}
process.exit();
