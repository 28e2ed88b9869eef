import { call } from '../../engine/functions/registry.js';
import type { Transaction } from '../../log/transaction.js';
import type { AddFile } from '../../protocol/actions.js';
import { supportsFeature } from '../../protocol/features.js';
import { property } from '../../protocol/properties.js';
import { INT } from '../../protocol/types.js';
import { column, intLiteral, newAttribute } from '../../sql/expression.js';
import type { Attribute, Expression } from '../../sql/expression.js';
import { extend } from '../../sql/plan.js';
import type { Plan, ScanSource } from '../../sql/plan.js';
import type { OperationContext } from '../context.js';
import { readDataFiles, rowAttributes } from '../read-files.js';
import type { RowAttributes } from '../read-files.js';
import { rowTracking } from '../row-tracking.js';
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
  readonly tracking: ReturnType<typeof rowTracking>;

  constructor(
    readonly context: OperationContext,
    readonly transaction: Transaction,
    readonly attributes: RowAttributes = rowAttributes(transaction.table),
  ) {
    this.tracking = rowTracking(attributes.table);
  }

  get usesVectors(): boolean {
    const { protocol, metadata } = this.attributes.table;
    return (
      property(metadata, 'delta.enableDeletionVectors') &&
      supportsFeature(protocol, 'deletionVectors')
    );
  }

  /** The files that may hold a row that meets a condition. They become part of the read set. */
  async candidates(condition: Expression): Promise<KeyedFile[]> {
    const files = await this.transaction.readFiles(
      this.context.job,
      planSkipping(this.attributes, [condition]).filter,
    );
    return files.map((file, key) => ({ file, key }));
  }

  /** The live rows of some files. Only the columns that the final query uses are read. */
  rows(files: readonly KeyedFile[]): Plan {
    const { attributes, fileKey, tracking } = this;
    const tracked = tracking ? [tracking.rowId.attribute, tracking.commitVersion.attribute] : [];
    const source: ScanSource = {
      label: this.transaction.log.location,
      open: async ({ needed }) => ({ plan: await this.read(files, needed) }),
    };
    return {
      kind: 'scan',
      source,
      output: [...attributes.columns, attributes.rowIndex, fileKey, ...tracked],
    };
  }

  private async read(files: readonly KeyedFile[], needed: ReadonlySet<number>): Promise<Plan> {
    const { attributes, fileKey, tracking } = this;
    const first = files[0]?.key ?? 0;
    // Looking a key up costs about as much as reading a column, and consecutive keys need none.
    const areConsecutive = files.every(({ key }, index) => key === first + index);
    const rows = await readDataFiles(
      this.context.job,
      this.transaction.snapshot,
      files.map(({ file }) => file),
      attributes,
      {
        needed: new Set([...needed, attributes.fileIndex.id]),
        tracking,
        perFile: areConsecutive
          ? []
          : [{ attribute: fileKey, values: files.map(({ key }) => String(key)) }],
      },
    );
    return areConsecutive
      ? extend(rows, [
          {
            attribute: fileKey,
            expression: call('+', column(attributes.fileIndex), intLiteral(first)),
          },
        ])
      : rows;
  }
}
