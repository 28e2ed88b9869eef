import { scanRequestsOf } from '../engine/job.js';
import type { Job } from '../engine/job.js';
import type { AddFile } from '../protocol/actions.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { field, structOf, typeName } from '../protocol/types.js';
import { describe } from '../sql/describe.js';
import { isConstant } from '../sql/expression.js';
import type { Attribute, Expression } from '../sql/expression.js';
import { parsedSteps } from '../sql/parsed-tree.js';
import { formattedText, listed, namesOf, stepsOf, treeText } from '../sql/plan-tree.js';
import type { PlanStep } from '../sql/plan-tree.js';
import type { Plan, Scan, ScanRequest } from '../sql/plan.js';
import type { ExplainMode } from '../sql/statements/query.js';
import type { QuerySyntax } from '../sql/syntax.js';
import { countedFromLog } from '../table/count.js';
import { TableScan } from '../table/scan.js';

/** Spark's names for the tests that a Parquet reader applies itself, then the same from the other side. */
const SOURCE_FILTERS = new Map([
  ['=', ['EqualTo', 'EqualTo']],
  ['<=>', ['EqualNullSafe', 'EqualNullSafe']],
  ['<', ['LessThan', 'GreaterThan']],
  ['<=', ['LessThanOrEqual', 'GreaterThanOrEqual']],
  ['>', ['GreaterThan', 'LessThan']],
  ['>=', ['GreaterThanOrEqual', 'LessThanOrEqual']],
  ['in', ['In']],
  ['like', ['Like']],
  ['startswith', ['StringStartsWith']],
  ['isnull', ['IsNull']],
  ['isnotnull', ['IsNotNull']],
]);
const CONNECTIVES = new Map([
  ['and', 'And'],
  ['or', 'Or'],
  ['not', 'Not'],
]);

function isStored(value: Expression): boolean {
  return (
    value.kind === 'column' ||
    ((value.kind === 'field' || (value.kind === 'cast' && value.mode === 'implicit')) &&
      isStored(value.operand))
  );
}

function sourceFilter(filter: Expression): string | undefined {
  if (filter.kind !== 'call') return undefined;
  if (filter.name === '!=')
    return sourceFilter({ ...filter, name: '=' })?.replace(/.*/s, 'Not($&)');
  if (CONNECTIVES.has(filter.name)) {
    const parts = filter.args.map(sourceFilter);
    return parts.includes(undefined)
      ? undefined
      : `${CONNECTIVES.get(filter.name)}(${parts.join(',')})`;
  }
  const isMirrored = !isStored(filter.args[0] ?? filter);
  const name = SOURCE_FILTERS.get(filter.name)?.[Number(isMirrored)];
  const [subject, ...others] = isMirrored ? filter.args.toReversed() : filter.args;
  if (!name || !isStored(subject!) || !others.every(isConstant)) return undefined;
  const values = others.map((value) => describe(value));
  return `${name}(${[describe(subject!), ...(name === 'In' ? [listed(values)] : values)].join(',')})`;
}

function schemaText(attributes: readonly Attribute[]): string {
  return typeName(structOf(attributes.map(({ name, type }) => field(name, type))));
}

function partitionCount(table: TableDefinition, files: readonly AddFile[]): number {
  return new Set(
    files.map((file) =>
      JSON.stringify(table.partitionFields.map((each) => table.partitionValue(file, each))),
    ),
  ).size;
}

function neededOf({ output, needed }: ScanRequest): Attribute[] {
  return output.filter(({ id }) => needed.has(id));
}

async function tableDetails(
  job: Job,
  source: TableScan,
  request: ScanRequest,
): Promise<Record<string, string>> {
  const { snapshot } = source.transaction;
  const { table, columns } = source.attributes;
  const { files, partitionFilters, dataFilters } = await source.choose(request);
  const stored = columns.filter(
    ({ id }, index) =>
      request.needed.has(id) && !table.partitionFields.includes(table.schema.fields[index]!),
  );
  const isPartitioned = table.partitionFields.length > 0;
  return {
    Version: String(snapshot.version),
    PartitionFilters: listed(partitionFilters.map((each) => describe(each))),
    DataFilters: listed(dataFilters.map((each) => describe(each))),
    PushedFilters: listed(dataFilters.flatMap((each) => sourceFilter(each) ?? [])),
    ReadSchema: schemaText(stored),
    ...(isPartitioned && {
      'Partitions read': `${partitionCount(table, files)} of ${partitionCount(table, await snapshot.files(job))}`,
    }),
    'Files read': `${files.length} of ${(await snapshot.totals(job)).count}`,
  };
}

async function scanDetails(
  job: Job,
  { source }: Scan,
  request: ScanRequest,
): Promise<Record<string, string>> {
  if (source instanceof TableScan) return tableDetails(job, source, request);
  return { ReadSchema: schemaText(neededOf(request)), ...(await source.open(request)).details };
}

interface WrittenStatement {
  readonly parsed?: QuerySyntax;
  /** The write that takes the query's rows. */
  readonly command?: Omit<PlanStep, 'children'>;
}

/** The text of EXPLAIN. It reads the log, and no data. */
export async function explain(
  job: Job,
  analyzed: Plan,
  mode: ExplainMode,
  { parsed, command }: WrittenStatement = {},
): Promise<string> {
  const rooted = (step: PlanStep): PlanStep => (command ? { ...command, children: [step] } : step);
  const optimized = await countedFromLog(analyzed);
  const requests = scanRequestsOf(optimized);
  const details = new Map<Scan, Record<string, string>>();
  for (const [scan, request] of requests) details.set(scan, await scanDetails(job, scan, request));

  const logical = (plan: Plan, columnsRead: (scan: Scan) => readonly Attribute[]): string =>
    treeText(
      rooted(
        stepsOf(plan, (scan) => ({
          name: 'Relation',
          summary: `${scan.source.label}${namesOf(columnsRead(scan))}`,
        })),
      ),
    );
  const used = (scan: Scan): Attribute[] => neededOf(requests.get(scan)!);
  const physical = rooted(
    stepsOf(optimized, (scan) => ({
      name: 'FileScan',
      summary: `${scan.source.label}${namesOf(used(scan))}`,
      details: details.get(scan),
    })),
  );
  const sections = {
    ...(mode === 'extended' && {
      ...(parsed && { 'Parsed Logical Plan': treeText(rooted(parsedSteps(parsed))) }),
      'Analyzed Logical Plan': `${analyzed.output.map(({ name, type }) => `${name}: ${typeName(type)}`).join(', ')}\n${logical(analyzed, ({ source, output }) => (source instanceof TableScan ? source.attributes.columns : output))}`,
      'Optimized Logical Plan': logical(optimized, used),
    }),
    'Physical Plan': mode === 'formatted' ? formattedText(physical) : treeText(physical),
  };
  return Object.entries(sections)
    .map(([title, text]) => `== ${title} ==\n${text}\n`)
    .join('\n');
}
