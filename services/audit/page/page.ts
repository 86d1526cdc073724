import { filtersInAddress, interceptLinks, recordInAddress } from './address.ts';
import { showDetail } from './detail.ts';
import { find } from './dom.ts';
import { blameFilter, showFilters } from './filters.ts';
import { search } from './search.ts';
import { type ServiceError, token } from './service.ts';

const signIn = find<HTMLFormElement>('#sign-in');
const tokenInput = find<HTMLInputElement>('#sign-in input');
const problem = find('#problem');

let current = { filters: '', search: new AbortController(), record: recordInAddress() };

function onFailure(error: unknown): void {
  const { status, parameter, message } = error as ServiceError;
  if (status === 401) {
    token.forget();
    find('#sign-in-problem').textContent = message;
    return start();
  }
  find('#problem span').textContent = message;
  problem.hidden = false;
  blameFilter(parameter);
}

function start(): void {
  const filters = filtersInAddress();
  current.search.abort();
  current = {
    filters: filters.toString(),
    search: new AbortController(),
    record: recordInAddress(),
  };
  const signedIn = token.get() !== null;
  signIn.hidden = signedIn;
  find('main').hidden = !signedIn;
  if (!signedIn) return tokenInput.focus();

  problem.hidden = true;
  blameFilter(undefined);
  showFilters(filters);
  void search(filters, current.search.signal, onFailure);
  void showDetail();
}

/** `pillion audit ui` puts a key in the fragment, which is never sent, and must not be shared. */
function takeToken(): void {
  const given = new URLSearchParams(location.hash.slice(1)).get('token');
  if (!given) return;
  token.set(given);
  history.replaceState(null, '', location.pathname + location.search);
}

addEventListener('popstate', () => {
  takeToken();
  const record = recordInAddress();
  // Opening or closing a record leaves the table as it is.
  if (filtersInAddress().toString() !== current.filters || record === current.record)
    return start();
  current.record = record;
  void showDetail();
});
signIn.addEventListener('submit', (event) => {
  event.preventDefault();
  token.set(tokenInput.value);
  signIn.reset();
  start();
});
find('#problem button').addEventListener('click', start);
interceptLinks();
takeToken();
start();
