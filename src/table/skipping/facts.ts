import type { FileFact } from '../../engine/file-filter.js';
import { safeBound } from '../../engine/file-tests.js';
import type { BoundQuirks, Side } from '../../engine/file-tests.js';
import { call } from '../../engine/functions/registry.js';
import { LONG } from '../../protocol/types.js';
import type { DataType, Field } from '../../protocol/types.js';
import {
  attributesIn,
  column,
  isRowFunction,
  longLiteral,
  newAttribute,
} from '../../sql/expression.js';
import type { Expression } from '../../sql/expression.js';
import type { RowAttributes } from '../read-files.js';

/** A data column, or a field inside one. */
export interface StoredValue {
  readonly type: DataType;
  /** Its physical names, outermost first. */
  readonly path: readonly string[];
  readonly key: string;
}

const DEFAULT_PREFIX_LENGTH = 32;

/** What the log knows of one file, as expressions. Each is NULL where the log does not say. */
export class FileFacts {
  private readonly fields: ReadonlyMap<number, Field>;
  private readonly partitions = new Map<number, FileFact>();
  private readonly statistics = new Map<string, FileFact>();
  private readonly quirks: BoundQuirks;

  constructor(readonly attributes: RowAttributes) {
    const { table, columns } = attributes;
    this.fields = new Map(columns.map(({ id }, index) => [id, table.schema.fields[index]!]));
    for (const attribute of columns) {
      const field = this.fields.get(attribute.id)!;
      if (table.partitionFields.includes(field))
        this.partitions.set(attribute.id, {
          kind: 'partition',
          attribute,
          name: table.physicalName(field),
        });
    }
    const chosen = Number(
      table.metadata.configuration['delta.dataSkippingStringPrefixLength'] ?? DEFAULT_PREFIX_LENGTH,
    );
    this.quirks = {
      prefixLength: chosen < DEFAULT_PREFIX_LENGTH ? chosen : DEFAULT_PREFIX_LENGTH,
      mayBeWidened: table.mayBeWidened,
    };
  }

  /** The facts that a test reads. */
  usedBy(test: Expression): FileFact[] {
    const used = new Set(attributesIn(test).map(({ id }) => id));
    return [...this.partitions.values(), ...this.statistics.values()].filter(({ attribute }) =>
      used.has(attribute.id),
    );
  }

  /** Whether every row of a file gives the same value: a constant, or a function of partition columns. */
  isFixedInFile(expression: Expression): boolean {
    return (
      isRowFunction(expression) &&
      attributesIn(expression).every(({ id }) => this.partitions.has(id))
    );
  }

  storedValue(expression: Expression): StoredValue | undefined {
    const path = this.pathOf(expression);
    return path && { type: expression.type, path, key: JSON.stringify(path) };
  }

  bound({ type, path }: StoredValue, side: Side): Expression {
    return safeBound(
      this.statistic([side === 'low' ? 'minValues' : 'maxValues', ...path], type),
      side,
      this.quirks,
    );
  }

  // Deleting rows leaves counts stale, but "none" and "all" stay true of the rows that remain.

  hasNulls({ path }: StoredValue): Expression {
    return call('!=', this.statistic(['nullCount', ...path], LONG), longLiteral(0));
  }

  hasValues({ path }: StoredValue): Expression {
    return call(
      '!=',
      this.statistic(['nullCount', ...path], LONG),
      this.statistic(['numRecords'], LONG),
    );
  }

  /** Many writers leave NaN, which sorts highest, out of the maximum. Only a count rules it out. */
  hasNaN({ path }: StoredValue): Expression {
    return call('!=', this.statistic(['nanCount', ...path], LONG), longLiteral(0));
  }

  private pathOf(expression: Expression): string[] | undefined {
    const { table } = this.attributes;
    const fields = this.fieldsAlong(expression);
    return fields?.map((field) => table.physicalName(field));
  }

  /** Taken from the schema, since the types in a query need not keep their fields' metadata. */
  private fieldsAlong(expression: Expression): Field[] | undefined {
    if (expression.kind === 'column') {
      const field = this.fields.get(expression.attribute.id);
      return field && !this.partitions.has(expression.attribute.id) ? [field] : undefined;
    }
    if (expression.kind !== 'field') return undefined;
    const outer = this.fieldsAlong(expression.operand);
    const parent = outer?.at(-1)!.type;
    return parent?.kind === 'struct' ? [...outer!, parent.fields[expression.index]!] : undefined;
  }

  private statistic(path: readonly string[], type: DataType): Expression {
    const key = JSON.stringify(path);
    const fact = this.statistics.get(key) ?? {
      kind: 'statistic',
      attribute: newAttribute(path.join('.'), type),
      path,
    };
    this.statistics.set(key, fact);
    return column(fact.attribute);
  }
}
