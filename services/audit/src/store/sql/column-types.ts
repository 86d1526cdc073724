export interface ColumnTypes {
  text: string;
  key: string;
  blob: string;
  clustered: string;
  /** For an index that only grows at its end, and needs no room in its pages. */
  packed: string;
  /** What an index holds of a text column. */
  indexed: (column: string) => string;
}

export const COLUMN_TYPES = {
  sqlite: {
    text: 'text',
    // An `integer primary key` is the rowid, and needs no index.
    key: 'integer',
    blob: 'blob',
    clustered: 'without rowid',
    packed: '',
    indexed: (column) => column,
  },
  postgresql: {
    // Values are only ever compared for equality, which is quickest byte by byte.
    text: 'text collate "C"',
    key: 'bigint',
    blob: 'bytea',
    clustered: '',
    packed: 'with (fillfactor = 100)',
    // Half the size: the entries are short, and PostgreSQL fills pages better when all are alike.
    // Namespaces are listed from their index, so it must hold their names.
    indexed: (column) => (column === 'namespace' ? column : `hashtext(${column})`),
  },
} satisfies Record<string, ColumnTypes>;
