import { InvalidArgumentError } from 'commander';

/** For a flag that can be repeated. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && +text >= min && +text <= max) return +text;
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}
