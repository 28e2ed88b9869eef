import { autocompletion, closeBrackets } from '@codemirror/autocomplete';
import type { Completion, CompletionSource } from '@codemirror/autocomplete';
import { SQLDialect, StandardSQL, keywordCompletionSource } from '@codemirror/lang-sql';
import { bracketMatching, syntaxHighlighting } from '@codemirror/language';
import { setDiagnostics } from '@codemirror/lint';
import { Prec } from '@codemirror/state';
import { EditorView, keymap, lineNumbers, placeholder } from '@codemirror/view';
import { tagHighlighter, tags } from '@lezer/highlight';
import { minimalSetup } from 'codemirror';
import type { Failure } from '../../contract.js';
import { allTables, call } from '../lib/client.js';
import { shortName, sqlName } from '../lib/sql.js';

const KEYWORDS = `all alter and anti as asc begin between by case cast catalog catalogs check clone cluster column columns comment commit constraint create cross default delete desc describe detail distinct drop dry else end except exists explain extended false filter from full group having history if ilike in inner insert intersect interval into is join lateral left like limit lineage matched merge not null nulls of offset on optimize or order outer over overwrite partition partitioned pivot qualify recursive rename replace restore retain right rollback run schema schemas select semi set show table tables tblproperties temporary then to true truncate union unpivot update use using vacuum values version view when where window with zorder`;
const TYPES =
  'array bigint binary boolean char date decimal double float int map smallint string struct timestamp timestamp_ntz tinyint varchar variant';
const SPARK = SQLDialect.define({
  ...StandardSQL.spec,
  keywords: KEYWORDS,
  types: TYPES,
  identifierQuotes: '`',
  doubleQuotedStrings: true,
  backslashEscapes: true,
});

const HIGHLIGHTS = tagHighlighter([
  { tag: [tags.keyword, tags.null, tags.bool], class: 'sql-keyword' },
  { tag: [tags.number, tags.typeName], class: 'sql-number' },
  { tag: tags.string, class: 'sql-string' },
  { tag: tags.comment, class: 'sql-comment' },
]);

async function columnsOf(table: readonly string[]): Promise<Completion[]> {
  const described = await call('query', {
    sql: `DESCRIBE QUERY SELECT * FROM ${sqlName(table)}`,
  }).catch(() => undefined);
  return (described?.rows ?? []).map(([name, type]) => ({
    label: name!,
    apply: sqlName([name!]),
    detail: type!,
    boost: 2,
  }));
}

/** Tables, functions, and the columns of the tables that the text mentions. */
function nameCompletions(functionNames: readonly string[]): CompletionSource {
  const functions = functionNames.map((label) => ({ label, detail: 'function', boost: -1 }));
  const columns = new Map<readonly string[], Promise<Completion[]>>();
  let listed: Promise<string[][]> | undefined;
  return async (context) => {
    const word = context.matchBefore(/[\p{L}\p{N}_]*/u)!;
    const isQualified = context.state.sliceDoc(word.from - 1, word.from) === '.';
    if (!word.text && !isQualified && !context.explicit) return null;
    const tables = await (listed ??= allTables());
    const mentioned = new Set(
      context.state.doc
        .toString()
        .toLowerCase()
        .split(/[^\p{L}\p{N}_-]+/u),
    );
    const used = tables.filter((table) => mentioned.has(table[2]!));
    for (const table of used) if (!columns.has(table)) columns.set(table, columnsOf(table));
    const options = [
      ...(await Promise.all(used.map((table) => columns.get(table)!))).flat(),
      ...tables.map((table) => ({
        label: table[2]!,
        apply: sqlName(isQualified ? table.slice(2) : shortName(table)),
        detail: table.slice(0, 2).join('.'),
        boost: 1,
      })),
      ...(isQualified ? [] : functions),
    ];
    return { from: word.from, options, validFor: /^\w+$/ };
  };
}

export interface EditorOptions {
  readonly text: string;
  readonly functionNames: readonly string[];
  readonly onRun: () => void;
}

export class SqlEditor {
  private readonly view: EditorView;
  /** Where the text that was last taken starts. */
  private origin = 0;

  constructor(parent: HTMLElement, { text, functionNames, onRun }: EditorOptions) {
    const extensions = [
      EditorView.cspNonce.of(document.querySelector<HTMLElement>('link[nonce]')!.nonce!),
      EditorView.contentAttributes.of({ 'aria-label': 'SQL' }),
      Prec.highest(keymap.of([{ key: 'Mod-Enter', run: () => (onRun(), true) }])),
      minimalSetup,
      EditorView.lineWrapping,
      lineNumbers(),
      bracketMatching(),
      closeBrackets(),
      SPARK,
      syntaxHighlighting(HIGHLIGHTS),
      placeholder('SELECT * FROM …'),
      autocompletion({
        icons: false,
        override: [nameCompletions(functionNames), keywordCompletionSource(SPARK, true)],
      }),
    ];
    this.view = new EditorView({
      parent,
      doc: text,
      selection: { anchor: text.length },
      extensions,
    });
    this.view.focus();
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  /** The selection, or else everything. */
  take(): string {
    const { from, to, empty } = this.view.state.selection.main;
    this.origin = empty ? 0 : from;
    return empty ? this.text : this.view.state.sliceDoc(from, to);
  }

  /** Underlines where the text that was last taken failed. */
  mark(failure: Failure | undefined): void {
    const { state } = this.view;
    const marks = [];
    if (failure?.position) {
      const { line, column } = failure.position;
      const first = state.doc.lineAt(Math.min(this.origin, state.doc.length)).number;
      const start =
        line === 1 ? this.origin : state.doc.line(Math.min(first + line - 1, state.doc.lines)).from;
      const from = Math.min(start + column - 1, state.doc.length);
      marks.push({
        from,
        to: state.wordAt(from)?.to ?? from,
        severity: 'error' as const,
        message: failure.message,
      });
    }
    this.view.dispatch(setDiagnostics(state, marks));
  }

  destroy(): void {
    this.view.destroy();
  }
}
