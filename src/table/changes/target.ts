import type { Transaction } from '../../log/transaction.js';
import type { AddFile } from '../../protocol/actions.js';
import { INT } from '../../protocol/types.js';
import { newAttribute } from '../../sql/expression.js';
import type { Attribute, Expression } from '../../sql/expression.js';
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
      open: async ({ needed }) => ({
        plan: await readDataFiles(
          this.context.job,
          this.transaction.snapshot,
          files.map(({ file }) => file),
          attributes,
          {
            needed,
            tracking,
            perFile: [{ attribute: fileKey, values: files.map(({ key }) => String(key)) }],
          },
        ),
      }),
    };
    return {
      kind: 'scan',
      source,
      output: [...attributes.columns, attributes.rowIndex, fileKey, ...tracked],
    };
  }
}
