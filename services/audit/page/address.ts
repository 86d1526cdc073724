// The URL is the page's whole state: its filters, and the record that is open.

export const OPEN_RECORD = 'record';

export function filtersInAddress(): URLSearchParams {
  const filters = new URLSearchParams(location.search);
  filters.delete(OPEN_RECORD);
  return filters;
}

export function recordInAddress(): string | null {
  return new URLSearchParams(location.search).get(OPEN_RECORD);
}

/** This page's address, with one more parameter. */
export function addressWith(name: string, value: string): string {
  const parameters = filtersInAddress();
  parameters.set(name, value);
  return addressOf(parameters);
}

export function addressOf(parameters: URLSearchParams): string {
  return location.pathname + (parameters.size > 0 ? `?${parameters.toString()}` : '');
}

export function go(address: string): void {
  if (address !== location.pathname + location.search) history.pushState(null, '', address);
  dispatchEvent(new PopStateEvent('popstate'));
}

/** Follows the page's own links without loading it again. */
export function interceptLinks(): void {
  document.addEventListener('click', (event) => {
    const link = (event.target as Element).closest('a');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(link.pathname + link.search);
  });
}
