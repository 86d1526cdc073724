/** The block that ends a command's help: what each example does, and its command line. */
export function examples(byPurpose: Record<string, string>): string {
  const entries = Object.entries(byPurpose).map(([purpose, line]) => `  # ${purpose}\n  ${line}`);
  return `\nExamples:\n${entries.join('\n\n')}`;
}
