import { SiltError } from '../errors.js';
import type { Transaction } from '../log/transaction.js';
import type { Metadata, Protocol, StringMap } from '../protocol/actions.js';
import { assignColumnMapping, withoutColumnMapping } from '../protocol/column-mapping.js';
import {
  DEFAULT_PROTOCOL,
  featuresNeededBy,
  featuresOf,
  supportsFeature,
  TABLE_FEATURES,
  withFeatures,
} from '../protocol/features.js';
import type { TableShape } from '../protocol/features.js';
import { property } from '../protocol/properties.js';
import {
  applyProtocolProperties,
  FEATURE_PREFIX,
  withoutKeys,
} from '../protocol/property-changes.js';
import { mergeSchema } from '../protocol/schema-merge.js';
import { serializeSchema } from '../protocol/schema.js';
import { TableDefinition } from '../protocol/table-definition.js';
import { recordTypeChanges } from '../protocol/type-widening.js';
import { sameType } from '../protocol/types.js';
import type { Field, StructType } from '../protocol/types.js';
import { noColumns, requireField } from './columns.js';
import type { OperationContext } from './context.js';
import { storedSchema } from './declared-types.js';
import { checkDefinition } from './definition-checks.js';
import { checkDependents } from './dependents.js';

/** What is left out stays as it is. */
export interface TableChange {
  readonly schema?: StructType;
  readonly partitionColumns?: readonly string[];
  /** All the properties. Pass those that a user gave through `checkedProperties` first. */
  readonly configuration?: StringMap;
  /** Null removes it. */
  readonly description?: string | null;
  /** Features to add although nothing in the metadata calls for them. */
  readonly features?: readonly string[];
  /** Whether every row is being replaced, so that the new schema need not fit the old files. */
  readonly replacesData?: boolean;
}

export const MAX_COLUMN_ID = 'delta.columnMapping.maxColumnId';
export const PROTECTED_BEFORE = 'delta.requireCheckpointProtectionBeforeVersion';
export const ROW_TRACKING_COLUMNS = {
  'delta.rowTracking.materializedRowIdColumnName': '_row-id-col-',
  'delta.rowTracking.materializedRowCommitVersionColumnName': '_row-commit-version-col-',
};

function withColumnMapping(
  { environment }: OperationContext,
  before: TableDefinition | undefined,
  shape: TableShape,
  keepsFiles: boolean,
): TableShape {
  const mode = property(shape, 'delta.columnMapping.mode');
  const previous = before?.columnMapping ?? 'none';
  if (keepsFiles && mode !== previous && !(previous === 'none' && mode === 'name'))
    throw new SiltError(
      'DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE_CHANGE',
      `Column mapping cannot change from '${previous}' to '${mode}'. An existing table can go only from 'none' to 'name', or back to 'none'.`,
    );
  if (mode === 'none')
    return {
      schema: withoutColumnMapping(shape.schema),
      configuration: withoutKeys(shape.configuration, [MAX_COLUMN_ID]),
    };
  // Files written without mapping hold their columns under the logical names.
  const adoptsNames = keepsFiles && previous === 'none';
  const { schema, maxId } = assignColumnMapping(
    adoptsNames ? withoutColumnMapping(shape.schema) : shape.schema,
    before ? property(before.metadata, MAX_COLUMN_ID) : 0,
    ({ name }) => (adoptsNames ? name : `col-${environment.uuid()}`),
  );
  return { schema, configuration: { ...shape.configuration, [MAX_COLUMN_ID]: String(maxId) } };
}

/** The properties that name the stored row ids and versions: those in `known`, or else new ones. */
export function rowTrackingColumns({ environment }: OperationContext, known: StringMap): StringMap {
  return Object.fromEntries(
    Object.entries(ROW_TRACKING_COLUMNS).map(([key, prefix]) => [
      key,
      known[key] ?? prefix + environment.uuid(),
    ]),
  );
}

function upgraded(protocol: Protocol, shape: TableShape, isNew: boolean): Protocol {
  const needed = featuresNeededBy(shape).filter((name) => !supportsFeature(protocol, name));
  for (const name of needed) {
    const { support, manual, neededBy } = TABLE_FEATURES[name]!;
    if (support !== 'write')
      throw new SiltError(
        'DELTA_UNSUPPORTED_FEATURES_IN_CONFIG',
        `${neededBy!.description} needs the feature ${name}, which Silt cannot write.`,
      );
    if (manual && !isNew)
      throw new SiltError(
        'DELTA_FEATURES_REQUIRE_MANUAL_ENABLEMENT',
        `Adding ${neededBy!.description} needs the feature ${name}, which older readers lack. To accept that, first set the table property '${FEATURE_PREFIX}${name}' to 'supported'.`,
      );
  }
  return withFeatures(protocol, needed);
}

/**
 * Gives the transaction's table a new definition, or its first, with all that follows from it: the
 * lowest protocol, column mapping, and records of widened types. Call before writing data.
 */
export async function redefineTable(
  context: OperationContext,
  transaction: Transaction,
  change: TableChange,
): Promise<TableDefinition> {
  const { environment } = context;
  const { snapshot } = transaction;
  const before = snapshot.exists ? transaction.table : undefined;
  const kept = change.replacesData ? undefined : before;
  const asked = applyProtocolProperties(
    before?.protocol ?? DEFAULT_PROTOCOL,
    change.configuration ?? before?.metadata.configuration ?? {},
    !before,
  );
  const given = {
    schema: storedSchema(change.schema ?? transaction.table.schema),
    configuration: asked.configuration,
  };
  // Only a table that is made with no columns, for a load to define, may have none.
  if (given.schema.fields.length === 0 && before?.schema.fields.length) throw noColumns();
  const protocol = upgraded(withFeatures(asked.protocol, change.features ?? []), given, !kept);
  let { schema, configuration } = withColumnMapping(context, before, given, kept !== undefined);
  if (kept) {
    const isPreview = featuresOf(protocol).includes('typeWidening-preview');
    schema = recordTypeChanges(
      kept.schema,
      schema,
      isPreview ? { tableVersion: snapshot.version + 1 } : {},
    );
  }
  if (supportsFeature(protocol, 'rowTracking'))
    configuration = {
      ...configuration,
      ...rowTrackingColumns(context, { ...configuration, ...before?.metadata.configuration }),
    };

  // A replaced table keeps its history, and so what protects it.
  const protectedBefore = before?.metadata.configuration[PROTECTED_BEFORE];
  if (protectedBefore) configuration = { ...configuration, [PROTECTED_BEFORE]: protectedBefore };

  const metadata: Metadata = {
    ...(before?.metadata ?? {
      id: environment.uuid(),
      format: { provider: 'parquet', options: {} },
      createdTime: environment.now(),
    }),
    description:
      change.description === undefined
        ? before?.metadata.description
        : (change.description ?? undefined),
    schemaString: serializeSchema(schema),
    partitionColumns: (change.partitionColumns ?? before?.metadata.partitionColumns ?? []).map(
      (name) => requireField(schema.fields, name).name,
    ),
    configuration,
  };
  const table = new TableDefinition(protocol, metadata);
  if (kept) await checkDependents(context, kept, table);
  await checkDefinition(context, table);
  transaction.redefine(table);
  return table;
}

/** Whether the session has asked for schema evolution in every write. */
export function autoMergesSchema(context: OperationContext): boolean {
  return (
    context.setting('spark.databricks.delta.schema.autoMerge.enabled')?.toLowerCase() === 'true'
  );
}

/** Adds the incoming columns and struct fields that the table lacks, and widens types if it allows that. */
export async function evolveSchema(
  context: OperationContext,
  transaction: Transaction,
  incoming: readonly Pick<Field, 'name' | 'type'>[],
): Promise<TableDefinition> {
  const { table } = transaction;
  const schema = mergeSchema(table, incoming);
  return sameType(schema, table.schema) ? table : redefineTable(context, transaction, { schema });
}
