import { OUTCOMES, type Stats } from '@pillion/api';
import { addressWith } from './address.ts';
import { badge, element, find, localTime } from './dom.ts';
import { get, withParameters } from './service.ts';

const DAY_MS = 86_400_000;

const number = (count: number): string => count.toLocaleString('en');
const minuteOf = (time: string): string => localTime(time).slice(0, -3);

function spanOf(seconds: number): string {
  if (seconds % 86_400 === 0) return `${seconds / 86_400} d`;
  return seconds % 3600 === 0 ? `${seconds / 3600} h` : `${seconds / 60} min`;
}

function barOf({ time, counts }: Stats['buckets'][number], tallest: number): HTMLElement {
  const present = OUTCOMES.filter((outcome) => counts[outcome]);
  const parts = present.map((outcome) => {
    const part = element('div', { className: outcome });
    part.style.height = `${((counts[outcome] ?? 0) / tallest) * 100}%`;
    return part;
  });
  const title = [minuteOf(time), ...present.map((outcome) => `${counts[outcome]} ${outcome}`)];
  return element('div', { className: 'bar', title: title.join('\n') }, ...parts);
}

function draw({ groups, buckets, intervalSeconds }: Stats): void {
  const totals = OUTCOMES.map((outcome) => {
    const count = groups.find(({ value }) => value === outcome)?.count ?? 0;
    return { outcome, text: `${number(count)} ${outcome}` };
  });
  const legend = find('#legend');
  const focused = [...legend.children].indexOf(document.activeElement as Element);
  const links = totals.map(({ outcome, text }) => {
    return element('a', { href: addressWith('outcome', outcome) }, badge(outcome, text));
  });
  legend.replaceChildren(...links);
  links[focused]?.focus();

  const tallest = Math.max(...buckets.map(({ total }) => total));
  const ariaLabel = `Pods over time: ${totals.map(({ text }) => text).join(', ')}`;
  const bars = buckets.map((bucket) => barOf(bucket, tallest));
  const ticks = new Set(
    [0, 0.25, 0.5, 0.75, 1].map((at) => buckets[Math.round(at * (buckets.length - 1))]),
  );
  find('#chart').replaceChildren(
    element('p', { className: 'axis' }, `${number(tallest)} pods in ${spanOf(intervalSeconds)}`),
    element('div', { className: 'plot', role: 'img', ariaLabel }, ...bars),
    element(
      'p',
      { className: 'axis' },
      ...[...ticks].map((tick) => element('span', {}, tick ? minuteOf(tick.time) : '')),
    ),
  );
}

export function noteInChart(text: string): void {
  find('#legend').replaceChildren();
  find('#chart').replaceChildren(element('p', { className: 'note' }, text));
}

/** Without `since`, it shows one day: counting a whole trail takes seconds. */
export async function loadChart(query: URLSearchParams, signal: AbortSignal): Promise<void> {
  const until = query.get('until');
  const dayBefore = new Date((until ? Date.parse(until) : Date.now()) - DAY_MS).toISOString();
  const range = query.has('since')
    ? ''
    : until
      ? ' in the last day of the range'
      : ' in the last 24 hours';
  find('#outcomes-title').replaceChildren('Outcomes', element('span', {}, range));
  try {
    const since = query.get('since') ?? dayBefore;
    const stats = await get<Stats>('stats', withParameters(query, { since }), signal);
    if (stats.total > 0) draw(stats);
    else noteInChart('No pods in this range.');
  } catch (error) {
    if (!signal.aborted) noteInChart(`No chart: ${(error as Error).message}`);
  }
}
