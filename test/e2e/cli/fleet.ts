import { pathOfWorkload } from '@pillion/fleet';
import { pathOf, PODS } from '@pillion/kube';
import { eventually, type TestSandbox } from '../../support/sandbox.ts';
import { podWith, Tenant } from '../../support/tenant.ts';

const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt';

/** A namespace of workloads. The sandbox has no controllers or kubelet, so a test plays their part. */
export class Fleet {
  constructor(readonly tenant: Tenant) {}

  static async create(sandbox: TestSandbox, options = {}): Promise<Fleet> {
    return new Fleet(await Tenant.create(sandbox, options));
  }

  get #kube() {
    return this.tenant.sandbox.kube;
  }

  #path(kind: string, name = '') {
    return pathOfWorkload({ namespace: this.tenant.name, kind, name });
  }

  mesh(version: number, spec = {}) {
    return this.tenant.policy('mesh', {
      sidecars: [{ name: 'proxy', image: `proxy:${version}` }],
      ...spec,
    });
  }

  pillion(...args: string[]) {
    const stdin = typeof args.at(-1) === 'object' ? args.pop() : undefined;
    return this.tenant.sandbox.pillion([...args, '-n', this.tenant.name], { stdin });
  }

  /** Each workload's state, by its name. */
  async states(...args: string[]) {
    const { items } = JSON.parse((await this.pillion('status', '-o', 'json', ...args)).stdout);
    return Object.fromEntries(items.map(({ name, state }) => [name, state]));
  }

  addPod(kind: string, name: string, annotations = {}) {
    const owner =
      kind === 'Deployment' ? { kind: 'ReplicaSet', name: `${name}-5d8f` } : { kind, name };
    return this.tenant.create(
      podWith(
        {},
        {
          generateName: `${name}-`,
          labels: { app: name, 'pod-template-hash': '5d8f' },
          annotations,
          ownerReferences: [{ ...owner, apiVersion: 'apps/v1', uid: '1', controller: true }],
        },
      ),
    );
  }

  /** A controller with one pod. */
  async add(kind: string, name: string, spec = {}) {
    const labels = { app: name };
    const template = { metadata: { labels }, spec: podWith().spec };
    await this.#kube.create(this.#path(kind), {
      metadata: { name },
      spec: { selector: { matchLabels: labels }, template, ...spec },
    });
    return this.addPod(kind, name);
  }

  async restartedAt(kind: string, name: string) {
    return (await this.#kube.get(this.#path(kind, name))).spec.template.metadata.annotations?.[
      RESTARTED_AT
    ];
  }

  /** Waits for a restart, then replaces the pod. Given a reason, the new one's sidecar never starts. */
  async roll(kind: string, name: string, { after = undefined, stuckIn = '' } = {}) {
    const restartedAt = await eventually(async () => {
      const at = await this.restartedAt(kind, name);
      if (at === after) throw new Error(`${name} was not restarted`);
      return at;
    });
    const pods = pathOf(PODS, { namespace: this.tenant.name });
    await this.#kube.delete(pods, { query: { labelSelector: `app=${name}` } });
    const pod = await this.addPod(kind, name, { [RESTARTED_AT]: restartedAt });
    if (stuckIn) {
      const initContainerStatuses = [
        {
          name: 'proxy',
          image: '',
          imageID: '',
          ready: false,
          restartCount: 0,
          state: { waiting: { reason: stuckIn } },
        },
      ];
      await this.#kube.patch(`${pods}/${pod.metadata.name}/status`, 'merge', {
        status: { initContainerStatuses },
      });
    } else {
      const counts =
        kind === 'DaemonSet'
          ? ['desiredNumberScheduled', 'updatedNumberScheduled', 'numberAvailable']
          : ['replicas', 'updatedReplicas', 'readyReplicas', 'availableReplicas'];
      const { generation } = (await this.#kube.get(this.#path(kind, name))).metadata;
      const status = {
        observedGeneration: generation,
        ...Object.fromEntries(counts.map((count) => [count, 1])),
      };
      await this.#kube.patch(`${this.#path(kind, name)}/status`, 'merge', { status });
    }
    return restartedAt;
  }
}
