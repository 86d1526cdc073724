import { LRUCache } from 'lru-cache';
import { type AskOptions, MEMBERS_PAGE, type PolicyClient, type PolicyReply } from '@pillion/bus';
import { type CompiledPolicy, compilePolicy, PolicySet } from '@pillion/engine';

type Member = PolicyReply<'members'>['members'][number];

/** Not the revision alone, which is short enough for a tenant to find a spec that shares one. */
const keyOf = ({ kind, namespace, name, revision }: Member): string =>
  `${kind}/${namespace}/${name}/${revision}`;

/** Compiled policies, by revision and by set. Neither can go stale, since each is named by its content. */
export class PolicyCache {
  readonly #client: PolicyClient;
  // Held weakly: a revision lives for as long as some cached set has it.
  readonly #policies = new LRUCache<string, WeakRef<CompiledPolicy>>({ max: 20_000 });
  readonly #sets = new LRUCache<string, PolicySet>({ max: 10_000, maxSize: 16 * 1024 * 1024 });
  readonly #fetching = new Map<string, Promise<PolicySet>>();

  constructor(client: PolicyClient) {
    this.#client = client;
  }

  cached(set: string): PolicySet | undefined {
    return this.#sets.get(set);
  }

  /** Reviews that need the same set share one fetch. */
  fetch(set: string, replica: string, options: AskOptions): Promise<PolicySet> {
    let fetching = this.#fetching.get(set);
    if (!fetching) {
      fetching = this.#fetch(set, replica, options).finally(() => this.#fetching.delete(set));
      this.#fetching.set(set, fetching);
    }
    return fetching;
  }

  async #fetch(set: string, replica: string, options: AskOptions): Promise<PolicySet> {
    const members: Member[] = [];
    for (let total = 1; members.length < total;) {
      const page = await this.#client.askReplica(
        replica,
        'members',
        { set, offset: members.length },
        options,
      );
      members.push(...page.members);
      total = page.members.length > 0 ? page.total : 0;
    }

    const policies: CompiledPolicy[] = [];
    let missing: { member: Member; index: number }[] = [];
    members.forEach((member, index) => {
      const known = this.#policies.get(keyOf(member))?.deref();
      if (known) policies.push(known);
      else missing.push({ member, index });
    });
    // A member that is known already costs its set only a reference.
    let size = 1 + 64 * members.length;
    while (missing.length > 0) {
      const indexes = missing.slice(0, MEMBERS_PAGE).map(({ index }) => index);
      const { specs } = await this.#client.askReplica(
        replica,
        'specs',
        { set, members: indexes },
        options,
      );
      for (const [turn, { member }] of missing.slice(0, specs.length).entries()) {
        const { spec = {}, problems = [] } = specs[turn] ?? {};
        const { kind, revision, ...metadata } = member;
        const policy = { ...compilePolicy({ kind, metadata, spec }), revision, problems };
        this.#policies.set(keyOf(member), new WeakRef(policy));
        policies.push(policy);
      }
      size += JSON.stringify(specs).length;
      missing = missing.slice(specs.length);
    }

    const policySet = new PolicySet(policies);
    this.#sets.set(set, policySet, { size: Math.min(size, this.#sets.maxSize / 2) });
    return policySet;
  }
}
