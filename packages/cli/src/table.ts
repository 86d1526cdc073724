import { type Colour, paint, printable } from './colour.ts';

export type Cell = string | { text: string; colour?: Colour };

const GAP = 3;

/** Columns in kubectl's style. They keep their widths between calls, so rows can come in batches. */
export class Table {
  readonly #widths: number[] = [];
  #headings: string[] | undefined;

  constructor(headings?: string[]) {
    this.#headings = headings;
  }

  /** These rows as lines, under the headings the first time. */
  format(rows: Cell[][]): string {
    const cells = [...(this.#headings ? [this.#headings] : []), ...rows].map((row) =>
      row.map((cell) => {
        const { text, colour } = typeof cell === 'string' ? { text: cell } : cell;
        return { text: printable(text), colour };
      }),
    );
    this.#headings = undefined;
    for (const row of cells) {
      row.forEach(({ text }, column) => {
        this.#widths[column] = Math.max(this.#widths[column] ?? 0, text.length);
      });
    }
    const padding = (text: string, column: number): string =>
      ' '.repeat((this.#widths[column] ?? 0) - text.length + GAP);
    return cells
      .map((row) => row.map(({ text, colour }, i) => paint(colour, text) + padding(text, i)))
      .map((row) => `${row.join('').trimEnd()}\n`)
      .join('');
  }
}
