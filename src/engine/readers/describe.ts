import type { LogicalType } from '@duckdb/node-bindings';
import * as types from '../../protocol/types.js';
import type { DataType, Field } from '../../protocol/types.js';
import { duckdb } from '../engine.js';
import { translateError } from '../errors.js';
import type { Job } from '../job.js';

/** By the engine's name for a type. Unsigned integers widen as in Spark; the rest are text. */
const SPARK_TYPES: Readonly<Record<string, DataType>> = {
  BOOLEAN: types.BOOLEAN,
  TINYINT: types.BYTE,
  SMALLINT: types.SHORT,
  INTEGER: types.INT,
  BIGINT: types.LONG,
  UTINYINT: types.SHORT,
  USMALLINT: types.INT,
  UINTEGER: types.LONG,
  UBIGINT: types.decimal(20, 0),
  HUGEINT: types.decimal(38, 0),
  FLOAT: types.FLOAT,
  DOUBLE: types.DOUBLE,
  BLOB: types.BINARY,
  DATE: types.DATE,
  TIMESTAMP_TZ: types.TIMESTAMP,
  TIMESTAMP_TZ_NS: types.TIMESTAMP,
  SQLNULL: types.VOID,
  VARIANT: types.VARIANT,
  TIMESTAMP: types.TIMESTAMP_NTZ,
  TIMESTAMP_S: types.TIMESTAMP_NTZ,
  TIMESTAMP_MS: types.TIMESTAMP_NTZ,
  TIMESTAMP_NS: types.TIMESTAMP_NTZ,
};

function sparkType(type: LogicalType): DataType {
  const api = duckdb();
  const name = api.Type[api.get_type_id(type)];
  switch (name) {
    case 'DECIMAL':
      return types.decimal(api.decimal_width(type), api.decimal_scale(type));
    case 'LIST':
      return types.arrayOf(sparkType(api.list_type_child_type(type)));
    case 'MAP':
      return types.mapOf(
        sparkType(api.map_type_key_type(type)),
        sparkType(api.map_type_value_type(type)),
      );
    case 'STRUCT':
      return types.structOf(
        Array.from({ length: api.struct_type_child_count(type) }, (_, index) =>
          types.field(
            api.struct_type_child_name(type, index),
            sparkType(api.struct_type_child_type(type, index)),
          ),
        ),
      );
    default:
      return SPARK_TYPES[name] ?? types.STRING;
  }
}

/** The columns that a query of the engine's would give, in Spark's types. */
export async function describeQuery(job: Job, sql: string): Promise<Field[]> {
  const api = duckdb();
  const connection = await job.engine.connect();
  try {
    const statement = await api.prepare(connection, sql);
    const fields = Array.from(
      { length: api.prepared_statement_column_count(statement) },
      (_, index) =>
        types.field(
          api.prepared_statement_column_name(statement, index),
          sparkType(api.prepared_statement_column_logical_type(statement, index)),
        ),
    );
    api.destroy_prepare_sync(statement);
    return fields;
  } catch (error) {
    throw translateError(error);
  } finally {
    job.engine.recycle(connection);
  }
}
