import { Document } from 'yaml';
import { type Input, isRecord, treeOf } from './manifest.ts';
import { YAML_OPTIONS } from './yaml/parse.ts';
import type { Part } from './yaml/split.ts';
import { applyEdit, type Edit, valueOf } from './yaml/tree.ts';

export type Format = 'yaml' | 'json';

const STYLE = { lineWidth: 0, flowCollectionPadding: false, indentSeq: false };

export function toYaml(value: unknown): string {
  return new Document(value, { ...YAML_OPTIONS, aliasDuplicateObjects: false }).toString(STYLE);
}

/** As JSON.stringify, which cannot write an integer past 2^53. */
function toJson(value: unknown, margin = '\n'): string {
  const inner = `${margin}  `;
  const wrap = (open: string, items: string[], close: string): string =>
    items.length > 0 ? open + inner + items.join(`,${inner}`) + margin + close : open + close;
  if (Array.isArray(value))
    return wrap(
      '[',
      value.map((item) => toJson(item, inner)),
      ']',
    );
  if (!isRecord(value)) return typeof value === 'bigint' ? String(value) : JSON.stringify(value);
  const fields = Object.entries(value).map(
    ([key, item]) => `${toJson(key)}: ${toJson(item, inner)}`,
  );
  return wrap('{', fields, '}');
}

function edited(part: Part, edits: Edit[]): Document {
  const tree = treeOf(part);
  for (const edit of edits) applyEdit(tree, edit);
  return tree;
}

const exactValue = (part: Part, edits: Edit[]): unknown =>
  valueOf(edited(part, edits).contents, BigInt);

function yamlOf(part: Part, edits: Edit[]): string {
  if (part.format === 'json') return toYaml(exactValue(part, edits));
  if (edits.length === 0) return part.text;
  const indentSeq = !/^( *)[\w.-]+:\n\1- /m.test(part.text);
  return edited(part, edits).toString({ ...STYLE, indentSeq });
}

/** The input with these edits. A YAML document without any comes out as it went in. */
export function print({ parts }: Input, edits: Map<Part, Edit[]>, format: Format): string {
  if (format === 'yaml') {
    const before = (part: Part, index: number): string => part.separator || (index ? '---\n' : '');
    return parts.map((part, i) => before(part, i) + yamlOf(part, edits.get(part) ?? [])).join('');
  }
  const items = parts.map((part) => exactValue(part, edits.get(part) ?? [])).filter(isRecord);
  if (items.length === 1) return `${toJson(items[0])}\n`;
  // kubectl reads no List inside another.
  const flat = items.flatMap((item) => (item.kind === 'List' ? (item.items ?? []) : [item]));
  return `${toJson({ apiVersion: 'v1', kind: 'List', items: flat })}\n`;
}
