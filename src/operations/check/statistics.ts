import { parse } from 'lossless-json';
import { call } from '../../engine/functions/registry.js';
import type { Job } from '../../engine/job.js';
import type { Snapshot } from '../../log/snapshot.js';
import type { AddFile } from '../../protocol/actions.js';
import { hasBounds, indexedColumns, liveRowCount } from '../../protocol/statistics.js';
import type { IndexedColumn } from '../../protocol/statistics.js';
import { isFloating, STRING } from '../../protocol/types.js';
import { castTo } from '../../sql/coercion.js';
import { describeName } from '../../sql/describe.js';
import { column, intLiteral, literal, newAttribute } from '../../sql/expression.js';
import type { Expression } from '../../sql/expression.js';
import { aggregate, extend, named, passThrough, project } from '../../sql/plan.js';
import type { NamedExpression } from '../../sql/plan.js';
import { resolveLoggedPath } from '../../storage/location.js';
import { valueAt } from '../../table/measure-files.js';
import { readDataFiles, rowAttributes } from '../../table/read-files.js';
import { FileFacts } from '../../table/skipping/facts.js';
import type { Problem } from './problem.js';

/** Gives a file's statistic by its path, as text so that no digit is lost. Damaged ones are merely unknown. */
function statisticsOf({ stats }: AddFile): (path: readonly string[]) => string | null {
  let tree: unknown;
  try {
    tree = parse(stats ?? '{}', null, String);
  } catch {
    tree = {};
  }
  return (path) => {
    const value = path.reduce(
      (node, name) => (node as Record<string, unknown> | undefined)?.[name],
      tree,
    );
    return typeof value === 'string' ? value : null;
  };
}

/** For one column of one file: its values that are not NULL, and whether any lies below or above the bounds. */
type Findings = readonly [count: bigint, isBelow: boolean | null, isAbove: boolean | null];
const FINDINGS: Findings['length'] = 3;

/** Bounds are taken as skipping takes them, so what other writers round or cut off is no problem. */
async function measure(
  job: Job,
  snapshot: Snapshot,
  files: readonly AddFile[],
  leaves: readonly IndexedColumn[],
): Promise<Map<number, { rows: number; columns: Findings[] }>> {
  const attributes = rowAttributes(snapshot.table);
  const facts = new FileFacts(attributes);
  const aggregates: NamedExpression[] = [];
  const total = (name: string, value: Expression): Expression =>
    column(aggregates[aggregates.push(named(name, call(name, value))) - 1]!.attribute);
  const rowCount = total('count', intLiteral(1));
  const findings = leaves.flatMap(({ logicalPath, type }) => {
    const value = valueAt(attributes, logicalPath);
    const stored = facts.storedValue(value);
    if (!stored || !hasBounds(type)) return [total('count', value), intLiteral(0), intLiteral(0)];
    // Many writers leave NaN out of a maximum.
    const ordered = isFloating(type) ? call('nanvl', value, literal(null, type)) : value;
    return [
      total('count', value),
      call('<', total('min', ordered), facts.bound(stored, 'low')),
      call('>', total('max', ordered), facts.bound(stored, 'high')),
    ];
  });
  const logged = files.map(statisticsOf);
  const bounds = findings
    .flatMap((finding) => facts.usedBy(finding))
    .flatMap((fact) =>
      fact.kind === 'statistic'
        ? {
            fact,
            attribute: newAttribute('bound', STRING),
            values: logged.map((statistic) => statistic(fact.path)),
          }
        : [],
    );
  const rows = await readDataFiles(job, snapshot, files, attributes, { perFile: bounds });
  const totals = extend(
    aggregate(
      rows,
      [attributes.fileIndex, ...bounds.map(({ attribute }) => attribute)].map(passThrough),
      aggregates,
    ),
    bounds.map(({ fact, attribute }) => ({
      attribute: fact.attribute,
      expression: castTo(column(attribute), fact.attribute.type, 'try'),
    })),
  );
  const found = await job.rows(
    project(
      totals,
      [column(attributes.fileIndex), rowCount, ...findings].map((value) => named('finding', value)),
    ),
  );
  return new Map(
    found.map(([index, count, ...cells]) => [
      Number(index),
      {
        rows: Number(count),
        columns: leaves.map(
          (_, at) => cells.slice(FINDINGS * at, FINDINGS * (at + 1)) as unknown as Findings,
        ),
      },
    ]),
  );
}

function untruths(
  file: AddFile,
  leaves: readonly IndexedColumn[],
  rows: number,
  columns: readonly Findings[],
): string[] {
  const statistic = statisticsOf(file);
  const claimedRows = liveRowCount(file) ?? rows;
  if (claimedRows !== rows) return [`it has ${rows} rows, not ${claimedRows}`];
  return columns.flatMap(([count, isBelow, isAbove], index) => {
    const { physicalPath, logicalPath } = leaves[index]!;
    const name = describeName(logicalPath);
    const claim = (section: string): string | null => statistic([section, ...physicalPath]);
    const nulls = rows - Number(count);
    const claimed = claim('nullCount');
    // Deleting rows leaves a count stale, but "none" and "all" stay true.
    const isExact = claimed !== null && (!file.deletionVector || claimed === '0');
    const isAll = claimed !== null && claimed === statistic(['numRecords']);
    const isMiscounted = isExact ? Number(claimed) !== nulls : isAll && nulls !== rows;
    return [
      isBelow && `${name} has a value below its minimum, ${claim('minValues')}`,
      isAbove && `${name} has a value above its maximum, ${claim('maxValues')}`,
      isMiscounted && `${name} has ${nulls} NULLs, not ${claimed}`,
    ].filter((text) => typeof text === 'string');
  });
}

/** Reads files, and holds their rows against their statistics. */
export async function checkStatistics(
  job: Job,
  snapshot: Snapshot,
  files: readonly AddFile[],
): Promise<Problem[]> {
  const { table, location } = snapshot;
  const leaves = indexedColumns(
    table,
    table.dataFields.map((field) => [field]),
  );
  const measured = await measure(job, snapshot, files, leaves);
  return files.flatMap((file, index) => {
    const { rows = 0, columns = [] } = measured.get(index) ?? {};
    return untruths(file, leaves, rows, columns).map((text): Problem => ({
      kind: 'statistics',
      message: `The statistics of ${resolveLoggedPath(location, file.path)} are wrong: ${text}.`,
    }));
  });
}
