import type { LabelSelector, StringMap } from '@pillion/api';

export type Requirement = NonNullable<LabelSelector['matchExpressions']>[number];

export function requirementsOf(selector: LabelSelector | undefined): Requirement[] {
  const labels = Object.entries(selector?.matchLabels ?? {});
  return [
    ...labels.map(([key, value]): Requirement => ({ key, operator: 'In', values: [value] })),
    ...(selector?.matchExpressions ?? []),
  ];
}

function allows({ operator, values = [] }: Requirement, value: string | undefined): boolean {
  switch (operator) {
    case 'In':
      return value !== undefined && values.includes(value);
    case 'NotIn':
      return value === undefined || !values.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
  }
}

export function firstUnmet(
  requirements: Requirement[],
  labels: StringMap,
): Requirement | undefined {
  return requirements.find(
    (each) => !allows(each, Object.hasOwn(labels, each.key) ? labels[each.key] : undefined),
  );
}

export function matchesSelector(selector: LabelSelector | undefined, labels: StringMap): boolean {
  return !firstUnmet(requirementsOf(selector), labels);
}

/** No selector can name this, since it is not a valid label value. */
const ANY_OTHER_VALUE = ' ';

/** Whether some set of labels meets both. Keys are independent, so each is tried alone. */
export function canOverlap(one: Requirement[], other: Requirement[]): boolean {
  const all = [...one, ...other];
  return all.every(({ key }) => {
    const onKey = all.filter((each) => each.key === key);
    const listed = onKey.find(({ operator }) => operator === 'In')?.values;
    return (listed ?? [undefined, ANY_OTHER_VALUE]).some((value) =>
      onKey.every((each) => allows(each, value)),
    );
  });
}

/** As kubectl's `--selector` spells it. */
export function describeRequirement({ key, operator, values = [] }: Requirement): string {
  if (operator === 'Exists') return key;
  if (operator === 'DoesNotExist') return `!${key}`;
  if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values.join()}`;
  return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
}
