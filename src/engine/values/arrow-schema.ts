import * as arrow from 'apache-arrow';
import type { DataType, Field } from '../../protocol/types.js';

type NamedType = Pick<Field, 'name' | 'type'>;

function arrowField({ name, type }: NamedType, nullable = true): arrow.Field {
  return new arrow.Field(name, arrowType(type), nullable);
}

function arrowType(type: DataType): arrow.DataType {
  switch (type.kind) {
    case 'boolean':
      return new arrow.Bool();
    case 'byte':
      return new arrow.Int8();
    case 'short':
      return new arrow.Int16();
    case 'integer':
      return new arrow.Int32();
    case 'long':
      return new arrow.Int64();
    case 'float':
      return new arrow.Float32();
    case 'double':
      return new arrow.Float64();
    case 'binary':
      return new arrow.Binary();
    case 'date':
      return new arrow.DateDay();
    case 'timestamp':
      return new arrow.TimestampMicrosecond('UTC');
    case 'timestamp_ntz':
      return new arrow.TimestampMicrosecond();
    case 'decimal':
      return new arrow.Decimal(type.scale, type.precision, 128);
    case 'void':
      return new arrow.Null();
    case 'array':
      return new arrow.List(arrowField({ name: 'element', type: type.element }));
    case 'struct':
      return new arrow.Struct(type.fields.map((member) => arrowField(member)));
    case 'map': {
      const entry = new arrow.Struct([
        arrowField({ name: 'key', type: type.key }, false),
        arrowField({ name: 'value', type: type.value }),
      ]);
      return new arrow.Map_(new arrow.Field('entries', entry, false));
    }
    default:
      return new arrow.Utf8();
  }
}

/** Makes batches that have these columns. */
export class ArrowBatches {
  readonly schema: arrow.Schema;
  private readonly rowType: arrow.Struct;

  constructor(columns: readonly NamedType[]) {
    this.schema = new arrow.Schema(columns.map((column) => arrowField(column)));
    this.rowType = new arrow.Struct(this.schema.fields);
  }

  /** The type of a column. */
  typeOf(index: number): arrow.DataType {
    return this.schema.fields[index]!.type as arrow.DataType;
  }

  of(length: number, children: arrow.Data[]): arrow.RecordBatch {
    return new arrow.RecordBatch(
      this.schema,
      arrow.makeData({ type: this.rowType, length, children }),
    );
  }

  empty(): arrow.RecordBatch {
    return new arrow.RecordBatch(this.schema, emptyData(this.rowType));
  }
}

export function emptyData<T extends arrow.DataType>(type: T): arrow.Data<T> {
  return arrow.makeBuilder({ type }).finish().flush();
}
