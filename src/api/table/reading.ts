import { SiltError } from '../../errors.js';
import { readActions } from '../../log/commits.js';
import { describeDetail } from '../../operations/inspect.js';
import type { TableDetail } from '../../operations/inspect.js';
import type { Action } from '../../protocol/actions.js';
import { INT } from '../../protocol/types.js';
import { literalSyntax, valueSyntax } from '../../sql/parser/literals.js';
import { callSyntax, selectAllFrom } from '../../sql/syntax.js';
import type { ExpressionSyntax, QuerySyntax } from '../../sql/syntax.js';
import { countedFromLog } from '../../table/count.js';
import type { RunOptions } from '../options.js';
import type { Rows } from '../rows.js';
import { checkOptions } from '../option-checks.js';
import { columnSyntax, conditionSyntax, RUN_KEYS } from './arguments.js';
import type { TableHandle } from './handle.js';

export interface FilterOptions extends RunOptions {
  /** A condition in SQL. Pass values through `params`. */
  readonly where?: string;
}

export interface ScanOptions<K extends string = string> extends FilterOptions {
  readonly columns?: readonly K[];
  readonly limit?: number;
}

function selectFrom(
  handle: TableHandle,
  items: readonly ExpressionSyntax[] | undefined,
  { where, params }: FilterOptions,
): QuerySyntax {
  const all = selectAllFrom(handle.reference, 0);
  return { ...all, items: items ?? all.items, where: conditionSyntax(where, params) };
}

export function scanRows<T>(handle: TableHandle, options: ScanOptions): Rows<T> {
  return handle.rows(options, (context) => {
    checkOptions('scan', options, ['where', 'columns', 'limit', ...RUN_KEYS]);
    const { columns, limit } = options;
    const body = selectFrom(
      handle,
      columns?.map((name) => columnSyntax(name, handle.definition.schema.fields)),
      options,
    );
    return context.analyzer.query(
      limit === undefined
        ? body
        : { kind: 'ordered', body, orderBy: [], limit: valueSyntax(limit, 0) },
    );
  });
}

export function countRows(handle: TableHandle, options: FilterOptions): Promise<number> {
  checkOptions('count', options, ['where', ...RUN_KEYS]);
  const query = selectFrom(handle, [callSyntax('count', [literalSyntax(1, INT, 0)], 0)], options);
  return handle.read(options, async ({ job, analyzer }) =>
    Number((await job.rows(await countedFromLog(await analyzer.query(query))))[0]![0]),
  );
}

export function tableDetail(handle: TableHandle): Promise<TableDetail> {
  return handle.read({}, async (context, log) => {
    const snapshot = handle.reference.asOf
      ? await log.at(context.job, handle.version)
      : (await context.begin(log)).snapshot;
    return describeDetail(context.job, snapshot, handle.located);
  });
}

export function commitActions(handle: TableHandle, version: number): Promise<Action[]> {
  return handle.read({}, async ({ environment }, log) => {
    const file =
      Number.isSafeInteger(version) && version >= 0 ? await log.commits.find(version) : undefined;
    if (file) return readActions(environment.storage, file.location);
    throw new SiltError(
      'DELTA_VERSION_NOT_FOUND',
      `The log has no commit ${version}. The table is at version ${handle.version}.`,
    );
  });
}
