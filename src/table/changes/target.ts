import { call } from '../../engine/functions/registry.js';
import { withEstimate } from '../../engine/row-estimate.js';
import { keepsScanOrder } from '../../engine/row-positions.js';
import type { Transaction } from '../../log/transaction.js';
import type { AddFile } from '../../protocol/actions.js';
import { preloadBitmapLibrary } from '../../protocol/deletion-vector.js';
import { supportsFeature } from '../../protocol/features.js';
import { property } from '../../protocol/properties.js';
import { physicalRowCount } from '../../protocol/statistics.js';
import { INT } from '../../protocol/types.js';
import { columnsOf } from '../../sql/analyzer/scope.js';
import type { ScopeColumn } from '../../sql/analyzer/scope.js';
import {
  ascending,
  column,
  intLiteral,
  literal,
  newAttribute,
  substitute,
} from '../../sql/expression.js';
import type { Attribute, Expression } from '../../sql/expression.js';
import { extend, select, sort } from '../../sql/plan.js';
import type { Plan, ScanSource, ScanRequest } from '../../sql/plan.js';
import type { OperationContext } from '../context.js';
import { metadataAttribute, metadataRead } from '../metadata-column.js';
import { readDataFiles, rowAttributes } from '../read-files.js';
import type { RowAttributes } from '../read-files.js';
import { rowTracking } from '../row-tracking.js';
import type { RowTracking } from '../row-tracking.js';
import { planSkipping } from '../skipping.js';

/** A data file, with a number that stays the same whichever files it is read with. */
export interface KeyedFile {
  readonly key: number;
  readonly file: AddFile;
}

/** The table whose rows a statement changes. Every read of it uses the same attributes. */
export class ChangeTarget {
  /** The `key` of the row's file. */
  readonly fileKey: Attribute = newAttribute('key', INT);
  readonly tracking?: RowTracking;
  /** Whether rows are hidden by deletion vectors rather than by rewriting their files. */
  readonly usesVectors: boolean;
  private readonly metadata: Attribute;

  constructor(
    readonly context: OperationContext,
    readonly transaction: Transaction,
    readonly attributes: RowAttributes = rowAttributes(transaction.table),
  ) {
    const { protocol, metadata } = attributes.table;
    this.usesVectors =
      property(metadata, 'delta.enableDeletionVectors') &&
      supportsFeature(protocol, 'deletionVectors');
    this.tracking = rowTracking(attributes.table);
    this.metadata = metadataAttribute(attributes.table);
  }

  /** The files that may hold a row that meets a condition. They become part of the read set. */
  async candidates(condition: Expression): Promise<KeyedFile[]> {
    const files = await this.transaction.readFiles(
      this.context.job,
      planSkipping(this.attributes, [condition]).filter,
    );
    // The engine scans them next, which leaves time for this.
    if (this.usesVectors && files.length > 0) preloadBitmapLibrary();
    return files.map((file, key) => ({ file, key }));
  }

  /** The table's columns, and the hidden `_metadata`, as a statement names them. */
  scopeColumns(qualifier: readonly string[]): ScopeColumn[] {
    const { attributes, metadata } = this;
    return [
      ...columnsOf(attributes.columns, qualifier),
      { name: metadata.name, value: column(metadata), qualifier, hidden: true },
    ];
  }

  /** The live rows of some files. Only the columns that the final query uses are read. */
  rows(files: readonly KeyedFile[]): Plan {
    const { attributes, fileKey, metadata, tracking } = this;
    const tracked = tracking ? [tracking.rowId.attribute, tracking.commitVersion.attribute] : [];
    const source: ScanSource = {
      label: this.transaction.log.location,
      open: async (request) => ({ plan: await this.read(files, request) }),
    };
    return {
      kind: 'scan',
      source,
      output: [...attributes.columns, attributes.rowIndex, fileKey, metadata, ...tracked],
    };
  }

  /**
   * Some columns of rows, in the order of their files and of the rows in those. Few rows are sorted
   * sooner than the engine says whether they need it, so it is asked only if they `mayBeSorted`.
   */
  async inFileOrder(rows: Plan, output: readonly Attribute[], mayBeSorted: boolean): Promise<Plan> {
    const unsorted = select(rows, output);
    if (mayBeSorted && (await keepsScanOrder(this.context.job, unsorted))) return unsorted;
    const order = [this.fileKey, this.attributes.rowIndex];
    // Narrowed first, so that the sort carries only what is written.
    return select(
      sort(
        select(rows, [...output, ...order]),
        order.map((key) => ascending(column(key))),
      ),
      output,
    );
  }

  private withOwnTracking(value: Expression, other: RowTracking | undefined): Expression {
    const names = other ? (['rowId', 'commitVersion'] as const) : [];
    return substitute(
      value,
      new Map(
        names.map((name) => [other![name].attribute.id, column(this.tracking![name].attribute)]),
      ),
    );
  }

  private async read(
    keyed: readonly KeyedFile[],
    { needed, parts, filters, isJoined }: ScanRequest,
  ): Promise<Plan> {
    const { attributes, fileKey, metadata, tracking } = this;
    const { snapshot } = this.transaction;
    const files = keyed.map(({ file }) => file);
    const first = keyed[0]?.key ?? 0;
    // Looking a key up costs about as much as reading a column, and consecutive keys need none.
    const areConsecutive = keyed.every(({ key }, index) => key === first + index);
    const keys = areConsecutive
      ? []
      : [{ attribute: fileKey, values: keyed.map(({ key }) => String(key)) }];
    const facts = needed.has(metadata.id)
      ? metadataRead(attributes, snapshot.location, files)
      : undefined;
    const rows = await readDataFiles(this.context.job, snapshot, files, attributes, {
      needed,
      parts,
      conditions: filters,
      tracking,
      perFile: [...keys, ...(facts?.options.perFile ?? [])],
    });
    const size = files.reduce((sum, file) => sum + (physicalRowCount(file) ?? file.size), 0);
    return extend(isJoined ? withEstimate(rows, size) : rows, [
      ...(areConsecutive
        ? [
            {
              attribute: fileKey,
              expression: call('+', column(attributes.fileIndex), intLiteral(first)),
            },
          ]
        : []),
      {
        attribute: metadata,
        expression: facts
          ? this.withOwnTracking(facts.value, facts.options.tracking)
          : literal(null, metadata.type),
      },
    ]);
  }
}
