import type { Job } from '../../engine/job.js';
import { SiltError } from '../../errors.js';
import { decodePath } from '../../protocol/actions.js';
import type { PartitionValues } from '../../protocol/actions.js';
import { NULL_PARTITION, partitionText } from '../../protocol/partition-path.js';
import { sameName, STRING, typeName } from '../../protocol/types.js';
import type { Field } from '../../protocol/types.js';
import { explicitCast } from '../../sql/coercion.js';
import { column, newAttribute, stringLiteral } from '../../sql/expression.js';
import { named, passThrough, project } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import { mapConcurrently } from '../../storage/concurrency.js';
import type { Entry } from '../../storage/storage.js';

/** The values in a file's folder names, as they are written there. */
function folderValues(name: string, columns: readonly Field[]): string[] {
  const folders = name
    .split('/')
    .slice(0, -1)
    .map((folder) => /^([^=]+)=(.*)$/s.exec(folder)?.slice(1).map(decodePath) ?? []);
  const expected =
    columns.length === 0
      ? 'Name its partition columns in PARTITIONED BY (name type, ...)'
      : `PARTITIONED BY expects ${columns.map((each) => `${each.name}=.../`).join('')}`;
  if (folders.length !== columns.length)
    throw new SiltError(
      'DELTA_UNEXPECTED_NUM_PARTITION_COLUMNS_FROM_FILE_NAME',
      `${name} lies ${folders.length} folders deep. ${expected}.`,
    );
  if (folders.some(([key = ''], index) => !sameName(key, columns[index]!.name)))
    throw new SiltError(
      'DELTA_UNEXPECTED_PARTITION_COLUMN_FROM_FILE_NAME',
      `${name} is in the wrong folders. ${expected}.`,
    );
  return folders.map(([, value]) => (value === NULL_PARTITION ? '' : value!));
}

/** How the log spells each of a partition column's values. */
async function spellings(
  job: Job,
  { name, type }: Field,
  written: readonly string[],
): Promise<Map<string, string | null>> {
  const distinct = [...new Set(written)].filter((text) => text !== '');
  if (type.kind === 'string' || type.kind === 'binary')
    return new Map(distinct.map((text) => [text, text]));
  const text = newAttribute('text', STRING);
  const texts: Plan = {
    kind: 'values',
    output: [text],
    rows: distinct.map((each) => [stringLiteral(each)]),
  };
  const parsed = await job.rows(
    project(texts, [passThrough(text), named(name, explicitCast(column(text), type, 'try'))]),
  );
  return new Map(
    (parsed as [string, string | number | bigint | boolean | null][]).map(([original, value]) => {
      if (value !== null) return [original, partitionText(String(value), type)];
      throw new SiltError(
        'DELTA_FAILED_CAST_PARTITION_VALUE',
        `The folder ${name}=${original} does not hold a ${typeName(type)}. Declare ${name} with another type.`,
      );
    }),
  );
}

/** Each file's partition values, from the names of its folders. */
export async function partitionsOf(
  job: Job,
  files: readonly Entry[],
  columns: readonly Field[],
): Promise<PartitionValues[]> {
  const written = files.map(({ name }) => folderValues(name, columns));
  const logged = await mapConcurrently(columns, 1, (field, index) =>
    spellings(
      job,
      field,
      written.map((values) => values[index]!),
    ),
  );
  return written.map((values) =>
    Object.fromEntries(
      columns.map(({ name }, index) => [name, logged[index]!.get(values[index]!) ?? null]),
    ),
  );
}
