import { hasCode } from '../../errors.js';
import type { ColumnSummary, IndexedColumn } from '../../protocol/statistics.js';
import { BOOLEAN, STRING } from '../../protocol/types.js';
import type { DataType, Field } from '../../protocol/types.js';
import { member } from '../emit/fragments.js';
import { nativeCast, quoteIdentifier, quoteString, tryCast } from '../emit/quote.js';
import type { Job } from '../job.js';
import type { RowGroup } from './footer.js';
import { isPlain } from './pages/format.js';
import { pathList } from './scan.js';
import type { StagedFile } from './splice.js';
import { asOptional, keptRows } from './stored-values.js';

/** Conditions on aggregates that decode every value, and hold if the summary is true. */
function checksOf(
  value: string,
  type: DataType,
  { min, max, nullCount }: ColumnSummary,
  hasDictionary: boolean,
): string[] {
  // Values are hidden, and results go by way of text, or the engine would decide from the very footer that is in doubt.
  const hidden = asOptional(value);
  const text = (aggregate: string): string => nativeCast(aggregate, STRING);
  const counts = nullCount === undefined ? [] : [`count(*) - count(${hidden}) = ${nullCount}`];
  if (min === undefined || max === undefined)
    return [...counts, `${text(`max(hash(${value}))`)} <> ''`];
  const [low, high] = [min, max].map((bound) => tryCast(quoteString(bound), type));
  const found = (aggregate: string): string => nativeCast(text(`${aggregate}(${value})`), type);
  // The engine compares a dictionary's values once each, but finds extremes row by row.
  return hasDictionary && type.kind === 'string'
    ? [...counts, `bool_and(${hidden} >= ${low}) AND bool_and(${hidden} <= ${high})`]
    : [...counts, `${found('min')} >= ${low} AND ${found('max')} <= ${high}`];
}

/**
 * Reads back a file that is made of another writer's chunks. Gives it with summaries of the `indexed`
 * columns alone, or undefined if one of those is false or a value cannot be decoded. `sample` is one of its row groups.
 */
export async function verified(
  job: Job,
  file: StagedFile,
  fields: readonly Field[],
  indexed: readonly IndexedColumn[],
  sample: RowGroup,
): Promise<StagedFile | undefined> {
  const coded = new Set(
    sample.chunks
      .filter((chunk) => !isPlain(chunk))
      .map(({ field_3: path }) => JSON.stringify(path.map((name) => Buffer.from(name).toString()))),
  );
  const paths = new Set(indexed.map(({ physicalPath }) => JSON.stringify(physicalPath)));
  const summaryOf: StagedFile['summaryOf'] = (path) =>
    paths.has(JSON.stringify(path)) ? file.summaryOf(path) : undefined;
  const leafChecks = (value: string, type: DataType, path: readonly string[]): string[] =>
    type.kind === 'struct'
      ? type.fields.flatMap((inner, index) =>
          leafChecks(member(value, index), inner.type, [...path, inner.name]),
        )
      : checksOf(value, type, summaryOf(path) ?? {}, coded.has(JSON.stringify(path)));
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
