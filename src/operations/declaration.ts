import { SiltError } from '../errors.js';
import type { Snapshot } from '../log/snapshot.js';
import type { Protocol, StringMap } from '../protocol/actions.js';
import { clusteringColumns } from '../protocol/clustering.js';
import {
  DEFAULT_KEY,
  GENERATION_KEY,
  identityOf,
  metadataText,
  TYPE_CHANGES_KEY,
  withIdentity,
  withMetadata,
} from '../protocol/columns.js';
import { withoutColumnMapping } from '../protocol/column-mapping.js';
import { constraintKey, constraintsOf } from '../protocol/constraints.js';
import type { Constraint } from '../protocol/constraints.js';
import {
  DEFAULT_PROTOCOL,
  featuresNeededBy,
  featuresOf,
  supportsFeature,
  withFeatures,
  withPause,
} from '../protocol/features.js';
import {
  applyProtocolProperties,
  checkedProperties,
  FEATURE_PREFIX,
  isDerivedProperty,
  withoutKeys,
} from '../protocol/property-changes.js';
import { mapFields } from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import { describeName, quoteName } from '../sql/describe.js';
import { stringText } from '../sql/quote.js';
import { withoutCatalog } from '../table/catalog-managed.js';
import { namesOf } from '../table/cluster-by.js';
import { declaredSchema, typeText } from '../table/declared-types.js';
import type { CreateRequest } from './create.js';

/** What CREATE TABLE says of a table. */
export type Declaration = Pick<
  CreateRequest,
  'columns' | 'partitionBy' | 'clusterBy' | 'constraints' | 'comment' | 'properties'
>;

/** The declaration that would make an empty table like this one. */
export function declarationOf({
  table: original,
  state,
}: Snapshot): Declaration & Required<Pick<Declaration, 'columns' | 'clusterBy' | 'constraints'>> {
  const table = withoutCatalog(original);
  const { protocol, metadata } = table;
  const constraints = constraintsOf(metadata);
  const clusterBy = clusteringColumns(table, state.domains).map(namesOf);
  const schema = mapFields(withoutColumnMapping(declaredSchema(table.schema)), (field) =>
    withIdentity(withMetadata(field, { [TYPE_CHANGES_KEY]: undefined }), {
      highWaterMark: undefined,
    }),
  );
  const configuration = withoutKeys(metadata.configuration, [
    ...constraints.map(constraintKey),
    ...Object.keys(metadata.configuration).filter(isDerivedProperty),
  ]);
  const implied = withFeatures(DEFAULT_PROTOCOL, [
    ...featuresNeededBy({ schema, configuration: metadata.configuration }),
    ...(clusterBy.length > 0 ? ['clustering'] : []),
  ]);
  const features = lastingFeatures(protocol).filter(
    (name) => !supportsFeature(implied, name) && name !== 'checkpointProtection',
  );
  return {
    columns: schema.fields,
    partitionBy: metadata.partitionColumns,
    clusterBy,
    constraints,
    comment: metadata.description,
    properties: {
      ...configuration,
      ...Object.fromEntries(features.map((name) => [FEATURE_PREFIX + name, 'supported'])),
    },
  };
}

const nullability = ({ nullable }: Field): string => (nullable ? '' : ' NOT NULL');

function fieldOptions(field: Field): string {
  const comment = metadataText(field, 'comment');
  return nullability(field) + (comment === undefined ? '' : ` COMMENT ${stringText(comment)}`);
}

function valueSource(field: Field): string {
  const [formula, fallback, identity] = [
    metadataText(field, GENERATION_KEY),
    metadataText(field, DEFAULT_KEY),
    identityOf(field),
  ];
  if (identity)
    return ` GENERATED ${identity.allowExplicitInsert ? 'BY DEFAULT' : 'ALWAYS'} AS IDENTITY (START WITH ${identity.start} INCREMENT BY ${identity.step})`;
  if (formula !== undefined) return ` GENERATED ALWAYS AS (${formula})`;
  return fallback === undefined ? '' : ` DEFAULT ${fallback}`;
}

function columnText(field: Field): string {
  return `${quoteName(field.name)} ${typeText(field.type, { suffix: fieldOptions, upperCase: true })}${valueSource(field)}${fieldOptions(field)}`;
}

function constraintText({ name, condition, onViolation }: Constraint): string {
  return `CONSTRAINT ${quoteName(name)} ${onViolation === 'fail' ? 'CHECK' : 'EXPECT'} (${condition})${onViolation === 'drop' ? ' ON VIOLATION DROP ROW' : ''}`;
}

function block(lines: readonly string[]): string {
  return `(\n${lines.map((line) => `  ${line}`).join(',\n')})`;
}

/** The statement that SHOW CREATE TABLE gives. */
export function createStatementFor(
  snapshot: Snapshot,
  name: readonly string[],
  location?: string,
): string {
  const { columns, constraints, partitionBy, clusterBy, comment, properties } =
    declarationOf(snapshot);
  const settings = Object.entries(properties)
    .map(([key, value]) => `${stringText(key)} = ${stringText(value)}`)
    .sort();
  const clauses = [
    `CREATE TABLE ${describeName(name)} ${block([...columns.map(columnText), ...constraints.map(constraintText)])}`,
    'USING delta',
    partitionBy.length > 0 && `PARTITIONED BY (${partitionBy.map(quoteName).join(', ')})`,
    clusterBy.length > 0 && `CLUSTER BY (${clusterBy.map(describeName).join(', ')})`,
    comment !== undefined && `COMMENT ${stringText(comment)}`,
    location !== undefined && `LOCATION ${stringText(location)}`,
    settings.length > 0 && `TBLPROPERTIES ${block(settings)}`,
  ];
  return clauses.filter(Boolean).join('\n');
}

function columnsText(columns: readonly Field[]): string {
  return columns
    .map(
      (field) =>
        `${quoteName(field.name)} ${typeText(field.type, { suffix: nullability })}${nullability(field)}`,
    )
    .join(', ');
}

function propertiesText(keys: readonly string[], properties: StringMap): string {
  return keys.map((key) => `${key} = ${properties[key] ?? 'nothing'}`).join(', ');
}

/** Refuses to adopt an existing table unless it has all that the statement declares. */
export function checkAdoptable(snapshot: Snapshot, declared: Declaration): void {
  const actual = declarationOf(snapshot);
  const { protocol, metadata } = snapshot.table;
  const compare = (code: Uppercase<string>, what: string, given: string, stored: string): void => {
    if (given === '' || given.toLowerCase() === stored.toLowerCase()) return;
    throw new SiltError(
      code,
      `The table at ${snapshot.location} has the ${what} (${stored}), not (${given}). Leave them out to use it as it is, or use CREATE OR REPLACE TABLE.`,
    );
  };
  compare(
    'DELTA_CREATE_TABLE_SCHEME_MISMATCH',
    'columns',
    columnsText(declared.columns ?? []),
    columnsText(actual.columns),
  );
  compare(
    'DELTA_CREATE_TABLE_WITH_DIFFERENT_PARTITIONING',
    'partition columns',
    declared.partitionBy.join(', '),
    actual.partitionBy.join(', '),
  );
  compare(
    'DELTA_CREATE_TABLE_WITH_DIFFERENT_CLUSTERING',
    'clustering columns',
    (declared.clusterBy ?? []).map(describeName).join(', '),
    actual.clusterBy.map(describeName).join(', '),
  );
  const code = 'DELTA_CREATE_TABLE_WITH_DIFFERENT_PROPERTY';
  compare(
    code,
    'constraints',
    (declared.constraints ?? []).map(constraintText).sort().join(', '),
    actual.constraints.map(constraintText).sort().join(', '),
  );
  const asked = applyProtocolProperties(protocol, checkedProperties(declared.properties), false);
  const keys = Object.keys(asked.configuration);
  compare(
    code,
    'properties',
    propertiesText(keys, asked.configuration),
    propertiesText(keys, metadata.configuration),
  );
  compare(
    code,
    'features',
    lastingFeatures(asked.protocol).join(', '),
    lastingFeatures(protocol).join(', '),
  );
}

/** A pause in publishing is a state of the table, and no part of its declaration. */
function lastingFeatures(protocol: Protocol): readonly string[] {
  return featuresOf(withPause(protocol, false));
}
