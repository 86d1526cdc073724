import type { RecordPage } from '@pillion/api';
import { loadChart, noteInChart } from './chart.ts';
import { find } from './dom.ts';
import { queryOf } from './filters.ts';
import { get, listen, ServiceError, withParameters } from './service.ts';
import { RecordTable } from './table.ts';

const RETRY_MS = 1000;
const CHART_MS = 3000;

const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

function showLive(text: string, tone = ''): void {
  Object.assign(find('#live'), { textContent: text, className: tone });
}

/** Fills the table and the chart for some filters, and keeps them current until the signal. */
export async function search(
  filters: URLSearchParams,
  signal: AbortSignal,
  onFailure: (error: unknown) => void,
): Promise<void> {
  const table = new RecordTable();
  noteInChart('Loading…');
  showLive('');
  let position: string | undefined;
  let chartIsStale = true;

  async function keepChart(query: URLSearchParams): Promise<void> {
    for (; !signal.aborted; await pause(CHART_MS)) {
      if (!chartIsStale || document.hidden) continue;
      chartIsStale = false;
      await loadChart(query, signal);
    }
  }

  async function showPage(query: URLSearchParams): Promise<void> {
    table.addPage(
      await get<RecordPage>('records', withParameters(query, table.next ?? {}), signal),
    );
  }

  async function follow(query: URLSearchParams): Promise<void> {
    const resumed = position ? withParameters(query, { after: position }) : query;
    for await (const event of listen(resumed, signal)) {
      // The past is read once the feed is open, so nothing falls between the two.
      if (!position) {
        void keepChart(query);
        await showPage(query);
      }
      position = event.position;
      showLive('Live', 'injected');
      table.addLive(event.records);
      chartIsStale ||= event.records.length > 0;
    }
  }

  try {
    const query = queryOf(filters);
    find('#older').onclick = () =>
      showPage(query).catch((error) => signal.aborted || onFailure(error));
    while (!signal.aborted) {
      await follow(query).catch((error: unknown) => {
        const refused = error instanceof ServiceError && error.status >= 400 && error.status < 500;
        if (refused || !position) throw error;
      });
      if (!signal.aborted) showLive('Reconnecting…', 'skipped');
      await pause(RETRY_MS);
    }
  } catch (error) {
    if (signal.aborted) return;
    showLive('');
    table.say('');
    if (!position) noteInChart('');
    onFailure(error);
  }
}
