export type Child = Node | string;

/** Builds an element. Text is only ever appended as text, so a record cannot become markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function find<Found extends HTMLElement = HTMLElement>(selector: string): Found {
  const found = document.querySelector<Found>(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
}

export function badge(tone: string, text = tone): HTMLElement {
  return element('span', { className: `badge ${tone}` }, text);
}

/** In the browser's zone, as 2026-01-05 09:30:00, which Sweden's convention happens to be. */
export function localTime(time: string): string {
  return new Date(time).toLocaleString('sv-SE');
}
