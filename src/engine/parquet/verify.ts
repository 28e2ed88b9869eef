import { hasCode } from '../../errors.js';
import type { ColumnSummary, IndexedColumn } from '../../protocol/statistics.js';
import { BOOLEAN, STRING } from '../../protocol/types.js';
import type { DataType, Field } from '../../protocol/types.js';
import { member } from '../emit/fragments.js';
import { nativeCast, quoteIdentifier, quoteString, tryCast } from '../emit/quote.js';
import type { Job } from '../job.js';
import { pathList } from './scan.js';
import type { StagedFile } from './splice.js';
import { asOptional, keptRows } from './stored-values.js';

/** Conditions on aggregates that decode every value, and hold if the summary is true. */
function checksOf(value: string, type: DataType, { min, max, nullCount }: ColumnSummary): string[] {
  // Results go by way of text, or the engine would decide from the very footer that is in doubt.
  const text = (aggregate: string): string => nativeCast(aggregate, STRING);
  const bound = (aggregate: string, operator: string, claimed: string): string =>
    `${nativeCast(text(`${aggregate}(${value})`), type)} ${operator} ${tryCast(quoteString(claimed), type)}`;
  return [
    ...(nullCount === undefined ? [] : [`count(*) - count(${asOptional(value)}) = ${nullCount}`]),
    ...(min === undefined || max === undefined
      ? [`${text(`max(hash(${value}))`)} <> ''`]
      : [bound('min', '>=', min), bound('max', '<=', max)]),
  ];
}

/**
 * Reads back a file that is made of another writer's chunks. Gives it with summaries of the `indexed`
 * columns alone, or undefined if one of those is false or a value cannot be decoded.
 */
export async function verified(
  job: Job,
  file: StagedFile,
  fields: readonly Field[],
  indexed: readonly IndexedColumn[],
): Promise<StagedFile | undefined> {
  const paths = new Set(indexed.map(({ physicalPath }) => JSON.stringify(physicalPath)));
  const summaryOf: StagedFile['summaryOf'] = (path) =>
    paths.has(JSON.stringify(path)) ? file.summaryOf(path) : undefined;
  const leafChecks = (value: string, type: DataType, path: readonly string[]): string[] =>
    type.kind === 'struct'
      ? type.fields.flatMap((inner, index) =>
          leafChecks(member(value, index), inner.type, [...path, inner.name]),
        )
      : checksOf(value, type, summaryOf(path) ?? {});
  const checks = fields.flatMap(({ name, type }) =>
    leafChecks(`source.${quoteIdentifier(name)}`, type, [name]),
  );
  const rows = `FROM read_parquet(${pathList([file.localPath])}, hive_partitioning = false)`;
  const sql = `SELECT count(*) = ${file.rowCount} AND ${checks.join(' AND ')} FROM ${keptRows(rows)}`;
  try {
    const [[isSound]] = (await job.query(sql, [BOOLEAN])) as [[boolean | null]];
    return isSound ? { ...file, summaryOf } : undefined;
  } catch (error) {
    // The second comes from a job that has looked for the cause, and found it in a source.
    if (hasCode(error, 'OPERATION_CANCELED', 'FAILED_READ_FILE.NO_HINT')) throw error;
    return undefined;
  }
}
