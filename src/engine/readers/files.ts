import { STRING } from '../../protocol/types.js';
import { newAttribute } from '../../sql/expression.js';
import type { Plan } from '../../sql/plan.js';
import { columnName, nativeCast, quoteIdentifier } from '../emit/quote.js';
import type { Job } from '../job.js';
import { pathList } from '../parquet/scan.js';
import { describeQuery } from './describe.js';

export type FileFormat = 'parquet' | 'json' | 'csv';

const READERS: Readonly<Record<FileFormat, (paths: string) => string>> = {
  parquet: (paths) => `read_parquet(${paths}, union_by_name = true, can_have_nan = true)`,
  json: (paths) =>
    `read_json(${paths}, union_by_name = true, sample_size = -1, map_inference_threshold = -1, field_appearance_threshold = 0)`,
  csv: (paths) => `read_csv(${paths}, union_by_name = true, sample_size = -1)`,
};

/** The rows of local files, with the schema that they show. */
export async function readFiles(
  job: Job,
  format: FileFormat,
  paths: readonly string[],
): Promise<Plan> {
  const reader = READERS[format](pathList(paths));
  const fields = await describeQuery(job, `SELECT * FROM ${reader}`);
  const output = fields.map(({ name, type }) => newAttribute(name, type ?? STRING));
  const columns = output.map(
    (attribute) =>
      `${nativeCast(quoteIdentifier(attribute.name), attribute.type)} AS ${columnName(attribute)}`,
  );
  return { kind: 'native', output, sql: `SELECT ${columns.join(', ')} FROM ${reader}` };
}
