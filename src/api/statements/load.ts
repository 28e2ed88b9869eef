import { FUNCTIONS } from '../../engine/functions/registry.js';
import { parseReadOptions } from '../../engine/readers/options.js';
import { SiltError } from '../../errors.js';
import { copyInto, validateCopy } from '../../operations/copy-into.js';
import type { CopyRequest } from '../../operations/copy-into.js';
import { sameName } from '../../protocol/types.js';
import { Analyzer } from '../../sql/analyzer/analyzer.js';
import { aliased } from '../../sql/analyzer/relations.js';
import type { Relation } from '../../sql/analyzer/scope.js';
import { intLiteral } from '../../sql/expression.js';
import { limit } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import type { LoadStatement } from '../../sql/statements/load.js';
import type { TableSyntax } from '../../sql/syntax.js';
import { countsOutcome, NO_RESULT } from '../outcome.js';
import type { Handlers } from '../outcome.js';
import type { StatementContext } from '../statement-context.js';

const PREVIEWED_ROWS = 50;
const COPY_OPTIONS = ['force', 'mergeSchema'];

function copyFlags(
  written: Readonly<Record<string, string>> = {},
): Pick<CopyRequest, 'force' | 'mergeSchema'> {
  const flags = Object.entries(written).map(([key, value]) => {
    const name = COPY_OPTIONS.find((known) => sameName(known, key));
    if (name && /^(true|false)$/i.test(value)) return [name, /^t/i.test(value)] as const;
    throw new SiltError(
      'INVALID_OPTIONS',
      `COPY_OPTIONS takes ${COPY_OPTIONS.join(' and ')}, each true or false, and not '${key}' = '${value}'.`,
    );
  });
  return Object.fromEntries(flags);
}

/** The statement's SELECT list over the rows of the files. */
function selectFrom(
  { analyzer }: StatementContext,
  { source: { items = [], alias }, table: { at } }: LoadStatement,
  files: Relation,
): Promise<Plan> {
  const from: TableSyntax = { kind: 'table', parts: [''], at };
  const withFiles = new Analyzer(FUNCTIONS, analyzer.session, {
    table: async (reference) =>
      reference !== from
        ? analyzer.relation(reference)
        : alias
          ? aliased(files, { name: alias })
          : files,
    tableFunction: (call) => analyzer.relation(call),
  });
  return withFiles.query({ kind: 'select', distinct: false, items, from, windows: [], at });
}

export const LOAD_HANDLERS: Handlers<LoadStatement> = {
  async copyInto(context, statement) {
    const { source, validate } = statement;
    const { log } = await context.names.table(statement.table);
    const request: CopyRequest = {
      ...copyFlags(statement.copyOptions),
      location: context.names.warehouse.locate(source.path),
      names: statement.files,
      pattern: statement.pattern,
      columns: statement.columns,
      options: parseReadOptions({ ...statement.formatOptions, format: statement.format }),
      transform: source.items && ((files) => selectFrom(context, statement, files)),
    };
    if (validate) {
      const rows = await validateCopy(context, log, request, validate.rows);
      return rows ? { plan: limit(rows, intLiteral(PREVIEWED_ROWS)) } : NO_RESULT;
    }
    const result = await copyInto(context, log, request);
    const rows = result.metrics.numOutputRows;
    return countsOutcome(result, {
      num_affected_rows: rows,
      num_inserted_rows: rows,
      num_skipped_corrupt_files: 0,
    });
  },
};
