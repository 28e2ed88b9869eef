import { SiltError } from '../errors.js';
import type { DeltaLog } from '../log/delta-log.js';
import { logFolder } from '../log/file-names.js';
import type { WriteResult } from '../log/transaction.js';
import { removalOf } from '../protocol/actions.js';
import type { StringMap } from '../protocol/actions.js';
import { DEFAULT_PROTOCOL, withFeatures } from '../protocol/features.js';
import { serializeSchema } from '../protocol/schema.js';
import { TableDefinition } from '../protocol/table-definition.js';
import { containsType, field, structOf } from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import type { Plan } from '../sql/plan.js';
import { parentOf } from '../storage/location.js';
import type { Storage } from '../storage/storage.js';
import { alignToTable, requireField } from '../table/assignment.js';
import type { OperationContext } from '../table/context.js';
import { writeDataFiles, writeMetrics } from '../table/write-files.js';

export interface CreateRequest {
  readonly replace: boolean;
  readonly isManaged: boolean;
  /** Absent to take the schema from `rows`. */
  readonly columns?: readonly Field[];
  readonly partitionBy: readonly string[];
  readonly comment?: string;
  readonly properties: StringMap;
  readonly rows?: Plan;
}

/** VACUUM deletes whatever a table's folder holds besides the table. */
export async function assertFreeLocation(storage: Storage, location: string): Promise<void> {
  const strays = (await storage.list(location)).filter(
    ({ name }) => !name.startsWith('.') && name !== '_delta_log',
  );
  if (strays.length > 0) {
    throw new SiltError(
      'DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION',
      `${location} is not empty and is not a Delta table: it holds ${strays[0]!.name}. Choose an empty folder.`,
    );
  }
  for (let folder = parentOf(location); folder; folder = parentOf(folder)) {
    if ((await storage.list(logFolder(folder))).length > 0) {
      throw new SiltError(
        'LOCATION_OVERLAP',
        `${location} is inside the table at ${folder}, whose VACUUM would delete it. Choose a folder outside.`,
      );
    }
  }
}

export async function createTable(
  context: OperationContext,
  log: DeltaLog,
  request: CreateRequest,
): Promise<WriteResult> {
  const { job, environment } = context;
  const { replace, rows, properties } = request;
  const transaction = await context.begin(log);
  const existing = transaction.snapshot.state.definition;
  if (existing && !replace)
    throw new SiltError(
      'TABLE_OR_VIEW_ALREADY_EXISTS',
      `There is already a table at ${log.location}.`,
    );
  if (!existing) await assertFreeLocation(environment.storage, log.location);
  transaction.assertWritable();

  const schema = structOf(
    request.columns ?? rows?.output.map(({ name, type }) => field(name, type)) ?? [],
  );
  const partitionColumns = request.partitionBy.map(
    (name) => requireField(schema.fields, name).name,
  );
  const features = containsType(schema, ({ kind }) => kind === 'timestamp_ntz')
    ? ['timestampNtz']
    : [];
  const table = new TableDefinition(
    withFeatures(existing?.protocol ?? DEFAULT_PROTOCOL, features),
    {
      id: existing?.metadata.id ?? environment.uuid(),
      description: request.comment,
      format: { provider: 'parquet', options: {} },
      schemaString: serializeSchema(schema),
      partitionColumns,
      configuration: properties,
      createdTime: existing?.metadata.createdTime ?? environment.now(),
    },
  );
  transaction.redefine(table);
  const added = rows
    ? await writeDataFiles(
        context,
        transaction,
        alignToTable(
          table,
          rows,
          rows.output.map(({ name }) => name),
        ),
      )
    : [];
  const removed = existing ? await transaction.readFiles(job) : [];
  const operation = {
    name: `CREATE ${replace ? 'OR REPLACE ' : ''}TABLE${rows ? ' AS SELECT' : ''}`,
    parameters: {
      isManaged: request.isManaged,
      description: request.comment,
      partitionBy: partitionColumns,
      properties,
    },
    metrics: rows ? writeMetrics(added) : {},
  };
  return transaction.commit(job, operation, [
    ...removed.map((file) => ({ remove: removalOf(file, environment.now()) })),
    ...added.map((add) => ({ add })),
  ]);
}
