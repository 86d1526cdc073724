// The same sidecar as a Pepr module: a mutation that adds it, and a validation that demands it.
import { createRequire } from 'node:module';
import { SIDECAR } from './subjects.ts';

const [port, installation] = process.argv.slice(2);
const { a, Capability, PeprModule } = createRequire(`${installation}/`)('pepr');

const capability = new Capability({
  name: 'sidecar',
  description: 'Adds a sidecar',
  namespaces: [],
});
const hasSidecar = ({ Raw }) => Raw.spec.initContainers?.some(({ name }) => name === SIDECAR.name);
capability
  .When(a.Pod)
  .IsCreated()
  .Mutate((request) => {
    const { spec } = request.Raw;
    if (hasSidecar(request)) return;
    spec.initContainers = [{ ...SIDECAR, restartPolicy: 'Always' }, ...(spec.initContainers ?? [])];
  })
  .Validate((request) => (hasSidecar(request) ? request.Approve() : request.Deny('no sidecar')));

const pepr = { uuid: 'bench', onError: 'reject', alwaysIgnore: { namespaces: [] } };
const module = new PeprModule({ description: 'bench', pepr }, [capability], { deferStart: true });
// It hands this to listen(). Given a number, it would listen on every interface.
module.start({ host: '127.0.0.1', port: Number(port) });
