import { SiltError } from '../../errors.js';
import type { DeltaLog } from '../../log/delta-log.js';
import type { WriteResult } from '../../log/transaction.js';
import { merge } from '../../operations/merge.js';
import type { MergeSource } from '../../operations/merge/resolve.js';
import { sameName } from '../../protocol/types.js';
import { columnsOf } from '../../sql/analyzer/scope.js';
import { parseExpression } from '../../sql/parser/expressions.js';
import { select } from '../../sql/plan.js';
import type { MergeClauseKind, MergeClauseSyntax } from '../../sql/statements/row-changes.js';
import { checkOptions } from '../option-checks.js';
import type { WriteOptions } from '../options.js';
import { isReplayable, loadRows } from '../row-source.js';
import { usesCluster } from '../session-state.js';
import type { StatementContext } from '../statement-context.js';
import { assignmentsOf, conditionSyntax, parseText, WRITE_KEYS } from './arguments.js';
import type { TableHandle } from './handle.js';
import { OmittedKeys } from './omitted-keys.js';

export interface MergeOptions extends WriteOptions {
  /** The join condition, such as `t.id = s.id`. */
  readonly on: string;
  /** Default `t`. */
  readonly targetAlias?: string;
  /** Default `s`. */
  readonly sourceAlias?: string;
  /** Adds the source's new columns to the table. */
  readonly mergeSchema?: boolean;
}

/** SQL expressions by column name. */
type Assignments = Readonly<Record<string, string>>;

/** @internal */
export interface Clause {
  readonly when: MergeClauseKind;
  readonly action: 'all' | 'delete' | Assignments;
  readonly condition?: string;
}

/** A MERGE being put together. For each row, the first clause of its kind whose condition holds applies. */
export class MergeBuilder {
  /** @internal */
  constructor(
    private readonly handle: TableHandle,
    private readonly source: unknown,
    private readonly options: MergeOptions,
    private readonly clauses: readonly Clause[] = [],
  ) {}

  private with(
    when: MergeClauseKind,
    action: Clause['action'],
    condition: string | undefined,
  ): MergeBuilder {
    return new MergeBuilder(this.handle, this.source, this.options, [
      ...this.clauses,
      { when, action, condition },
    ]);
  }

  /** Sets each column that the source row gives. A key that it leaves out keeps the stored value, and `null` clears it. */
  whenMatchedUpdateAll(condition?: string): MergeBuilder {
    return this.with('matched', 'all', condition);
  }

  whenMatchedUpdate(set: Assignments, condition?: string): MergeBuilder {
    return this.with('matched', set, condition);
  }

  whenMatchedDelete(condition?: string): MergeBuilder {
    return this.with('matched', 'delete', condition);
  }

  whenNotMatchedInsertAll(condition?: string): MergeBuilder {
    return this.with('notMatched', 'all', condition);
  }

  whenNotMatchedInsert(values: Assignments, condition?: string): MergeBuilder {
    return this.with('notMatched', values, condition);
  }

  whenNotMatchedBySourceUpdate(set: Assignments, condition?: string): MergeBuilder {
    return this.with('notMatchedBySource', set, condition);
  }

  whenNotMatchedBySourceDelete(condition?: string): MergeBuilder {
    return this.with('notMatchedBySource', 'delete', condition);
  }

  async execute(): Promise<WriteResult> {
    const { handle, source, options } = this;
    checkOptions('merge', options, [
      'on',
      'targetAlias',
      'sourceAlias',
      'mergeSchema',
      ...WRITE_KEYS,
    ]);
    if (this.clauses.length === 0)
      throw new SiltError(
        'MERGE_WITHOUT_WHEN',
        'merge needs a clause before execute(), such as whenMatchedUpdateAll() or whenNotMatchedInsertAll().',
      );
    return handle.write(
      options,
      { transactional: true, replayable: isReplayable(source) },
      (context, log) => this.attempt(context, log),
    );
  }

  private async attempt(context: StatementContext, log: DeltaLog): Promise<WriteResult> {
    const { params, targetAlias = 't', sourceAlias = 's', mergeSchema } = this.options;
    const { fields } = this.handle.definition.schema;
    const on = parseText(this.options.on, parseExpression, params);
    const clauses = this.clauses.map(({ when, action, condition }): MergeClauseSyntax => ({
      when,
      condition: conditionSyntax(condition, params),
      action: typeof action === 'string' ? action : assignmentsOf(action, fields, params),
    }));
    let loading: Promise<MergeSource> | undefined;
    const source = (): Promise<MergeSource> =>
      (loading ??= this.load(context, log, sourceAlias, namesIn([on, clauses])));
    // A cluster cannot tell a key that was left out from a NULL.
    if (usesCluster(context) && !(await source()).omissions?.size) {
      const { mergeRemotely } = await import('../remote/table-operations.js');
      const options = { ...this.options, targetAlias, sourceAlias };
      const { plan, columns } = await source();
      const rows = select(plan, plan.output.slice(0, columns.length));
      const sent = await mergeRemotely(context, log, options, this.clauses, rows);
      if (sent) return sent;
    }
    return merge(context, log, {
      qualifier: [targetAlias],
      source,
      on,
      clauses,
      evolveSchema: mergeSchema,
      allowsPartialSource: true,
    });
  }

  /** `names` are those that the conditions and values mention. */
  private async load(
    context: StatementContext,
    log: DeltaLog,
    alias: string,
    names: readonly string[][],
  ): Promise<MergeSource> {
    const { mergeSchema } = this.options;
    const mentioned = new Set(names.flat());
    const read = new Set(
      names.filter(([first]) => sameName(first!, alias)).map(([, name]) => name),
    );
    const updatesAll = this.clauses.some(
      ({ when, action }) => when === 'matched' && action === 'all',
    );
    const omitted = updatesAll ? new OmittedKeys() : undefined;
    const rows = await loadRows(context.job, this.source, {
      context,
      known: (await context.begin(log)).table.schema.fields,
      // A source may carry columns that only the clauses read. Any other unknown key is a mistake.
      allowsExtra: (name) => mergeSchema === true || mentioned.has(name.toLowerCase()),
      keepsArrowTypes: mergeSchema,
      omissible: ({ name }) => !read.has(name.toLowerCase()),
      extraColumn: omitted,
    });
    const plan = rows.plan();
    const marks = plan.output.find(({ name }) => name === omitted?.field.name);
    return {
      plan,
      columns: columnsOf(
        plan.output.filter((each) => each !== marks),
        [alias],
      ),
      isStored: true,
      omissions: marks && omitted?.tests(marks),
    };
  }
}

/** The parts of each name in a syntax tree, in lower case. */
function namesIn(node: unknown): string[][] {
  if (typeof node !== 'object' || node === null || node instanceof Uint8Array) return [];
  return 'parts' in node
    ? [(node.parts as string[]).map((part) => part.toLowerCase())]
    : Object.values(node).flatMap(namesIn);
}
