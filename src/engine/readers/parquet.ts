import { createHash } from 'node:crypto';
import { hasCode, SiltError } from '../../errors.js';
import { mapChildTypes } from '../../protocol/columns.js';
import { canWiden } from '../../protocol/type-widening.js';
import {
  childTypes,
  field,
  findField,
  isIntegral,
  isNested,
  isNumeric,
  sameType,
  STRING,
  structOf,
  typeName,
} from '../../protocol/types.js';
import type { DataType, Field, StructType } from '../../protocol/types.js';
import { canCast, castTo, widerType } from '../../sql/coercion.js';
import { attributesFor, column } from '../../sql/expression.js';
import type { Expression } from '../../sql/expression.js';
import { named, passThrough, project, unionAll } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import { mapConcurrently } from '../../storage/concurrency.js';
import { call, guard } from '../functions/registry.js';
import type { Job } from '../job.js';
import { messageText } from '../message-text.js';
import { blameDamagedFiles } from '../parquet/damage.js';
import { mapFooters, readFooter } from '../parquet/footer.js';
import type { Footer } from '../parquet/footer.js';
import { parquetScan, pathList } from '../parquet/scan.js';
import { legacyCalendars, storedSchemas } from '../parquet/stored-schemas.js';
import { storedFields } from '../parquet/stored-types.js';
import { describeQuery } from './describe.js';
import { readGroups } from './source.js';
import type { LocalFile, ReadRequest } from './source.js';

function footerOf({ path, label }: LocalFile): Footer {
  const footer = readFooter(path);
  if (footer) return footer;
  throw new SiltError(
    'FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER',
    `${label} is not a readable Parquet file.`,
  );
}

function schemaKey({ schema }: Footer): string {
  return createHash('sha256').update(JSON.stringify(schema)).digest('base64');
}

async function fieldsIn(job: Job, file: LocalFile): Promise<Field[]> {
  try {
    return storedFields(footerOf(file), file.label);
  } catch (error) {
    if (!hasCode(error, 'PARQUET_TYPE_ILLEGAL')) throw error;
    // The engine converts the types that Delta lacks, such as nanoseconds and UUIDs.
    return describeQuery(
      job,
      `SELECT * FROM read_parquet(${pathList([file.path])}, hive_partitioning = false)`,
    );
  }
}

/** A type that holds every value of both. `known` stands in where there is none. */
function merged(
  left: DataType,
  right: DataType,
  known: DataType | undefined,
  name: string,
  file: LocalFile,
): DataType {
  if (sameType(left, right) || right.kind === 'void' || canWiden(right, left)) return left;
  if (left.kind === 'void' || canWiden(left, right)) return right;
  if (left.kind === 'struct' && right.kind === 'struct') {
    const shared = left.fields.map((member) => {
      const other = findField(right.fields, member.name);
      const hint =
        known?.kind === 'struct' ? findField(known.fields, member.name)?.type : undefined;
      return other
        ? field(member.name, merged(member.type, other.type, hint, member.name, file))
        : member;
    });
    return structOf([
      ...shared,
      ...right.fields.filter((member) => !findField(left.fields, member.name)),
    ]);
  }
  if (left.kind === right.kind && isNested(left))
    return mapChildTypes(left, (child, index) =>
      merged(child, childTypes(right)[index]!, known && childTypes(known)[index], name, file),
    );
  const type =
    known ??
    (left.kind === 'decimal' && right.kind === 'decimal' ? widerType(left, right) : undefined);
  if (type) return type;
  throw new SiltError(
    'CANNOT_MERGE_SCHEMAS',
    `${name} is ${typeName(right)} in ${file.label}, but ${typeName(left)} in an earlier file. Give it one type in the option schemaHints.`,
  );
}

/** PyArrow gives a column of NULLs a type that holds nothing else. */
function withoutVoid(type: DataType): DataType {
  return type.kind === 'void' ? STRING : mapChildTypes(type, withoutVoid);
}

/** A plain cast would cut the fraction off. */
function converted(value: Expression, { name, type }: Field): Expression {
  const cast = castTo(value, type, 'store');
  if (!isIntegral(type) || !isNumeric(value.type) || isIntegral(value.type)) return cast;
  return guard(
    cast,
    call('!=', castTo(cast, value.type), value),
    'CAST_INVALID_INPUT',
    messageText([
      'The value ',
      { value },
      ` of the column ${name} does not fit the type ${typeName(type)}.`,
    ]),
  );
}

/** The rows of Parquet files, with every column that any of them has. */
export async function parquetRows(
  job: Job,
  { files, known, fileColumns }: ReadRequest,
): Promise<Plan> {
  const layouts = await mapFooters(
    files.map(({ path }) => path),
    (footer, index) => schemaKey(footer ?? footerOf(files[index]!)),
  );
  const calendars = await legacyCalendars(
    job,
    files.map(({ path }) => path),
  );
  const described = files.map((file, index) => ({
    file,
    layout: layouts[index]!,
    calendar: calendars.get(file.path),
  }));
  const groups = readGroups(described, ({ layout, calendar }) => layout + JSON.stringify(calendar));
  const firsts = groups.map(([first]) => first!.file);
  const schemas = await storedSchemas(
    job,
    firsts.map(({ path }) => path),
  );
  const own = await mapConcurrently(firsts, 1, (file) => fieldsIn(job, file));
  const all = own.reduce<DataType>(
    (schema, fields, index) =>
      merged(schema, structOf(fields), structOf(known), '', firsts[index]!),
    structOf([]),
  ) as StructType;
  const targets = (withoutVoid(all) as StructType).fields.map(({ name, type }) => {
    const wanted = findField(known, name)?.type;
    return field(
      name,
      wanted && !isNested(wanted) && !isNested(type) && canCast(type, wanted) ? wanted : type,
    );
  });
  blameDamagedFiles(
    job,
    files.map(({ path }) => path),
    files.map(({ label }) => label),
    targets.map(({ name }) => name.toLowerCase()),
  );
  const reads = groups.map((group, index) => {
    const stored = targets.map((target) =>
      isNested(target.type) ? target : (findField(own[index]!, target.name) ?? target),
    );
    const [attributes, extras] = [attributesFor(stored), attributesFor(fileColumns)];
    const scan = parquetScan({
      paths: group.map(({ file }) => file.path),
      columns: stored.map((each, position) => ({ attribute: attributes[position]!, field: each })),
      perFile: extras.map((attribute, position) => ({
        attribute,
        values: group.map(({ file }) => file.values[position]!),
      })),
      schema: schemas.get(firsts[index]!.path),
      calendar: group[0]!.calendar,
      mayBeWidened: groups.length > 1,
    });
    return project(scan, [
      ...targets.map((target, position) =>
        named(target.name, converted(column(attributes[position]!), target)),
      ),
      ...extras.map(passThrough),
    ]);
  });
  return unionAll(reads);
}
