import type { WriteResult } from '../../log/transaction.js';
import { merge } from '../../operations/merge.js';
import { sameName } from '../../protocol/types.js';
import type { Field } from '../../protocol/types.js';
import { relationOf } from '../../sql/analyzer/relations.js';
import { parseExpression } from '../../sql/parser/expressions.js';
import type { Plan } from '../../sql/plan.js';
import type { MergeClauseKind, MergeClauseSyntax } from '../../sql/statements/row-changes.js';
import { checkOptions } from '../option-checks.js';
import type { WriteOptions } from '../options.js';
import { isReplayable, loadRows } from '../row-source.js';
import { usesCluster } from '../session-state.js';
import { assignmentsOf, conditionSyntax, parseText, WRITE_KEYS } from './arguments.js';
import type { TableHandle } from './handle.js';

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
    const { params, targetAlias = 't', sourceAlias = 's', mergeSchema } = options;
    return handle.write(
      options,
      { transactional: true, replayable: isReplayable(source) },
      async (context, log) => {
        const clauses = this.clauses.map(({ when, action, condition }): MergeClauseSyntax => ({
          when,
          condition: conditionSyntax(condition, params),
          action:
            typeof action === 'string'
              ? action
              : assignmentsOf(action, handle.definition.schema.fields, params),
        }));
        const on = parseText(options.on, parseExpression, params);
        // A source may carry columns that only the clauses read. Any other unknown key is a mistake.
        const names = namesIn([on, clauses]);
        const mentioned = new Set(names.flat());
        const allowsExtra = (name: string): boolean =>
          mergeSchema === true || mentioned.has(name.toLowerCase());
        const isRead = ({ name }: Field): boolean =>
          names.some(
            ([alias, column]) => sameName(alias!, sourceAlias) && column === name.toLowerCase(),
          );
        const load = async (): Promise<Plan> => {
          const known = (await context.begin(log)).table.schema.fields;
          return (
            await loadRows(context.job, source, {
              context,
              known,
              allowsExtra,
              keepsArrowTypes: mergeSchema,
              omissible: (field) => !isRead(field),
            })
          ).plan();
        };
        const remote = usesCluster(context) && (await import('../remote/table-operations.js'));
        const sent =
          remote &&
          (await remote.mergeRemotely(
            context,
            log,
            { ...options, targetAlias, sourceAlias },
            this.clauses,
            load,
          ));
        return (
          sent ||
          merge(context, log, {
            qualifier: [targetAlias],
            on,
            clauses,
            evolveSchema: mergeSchema,
            allowsPartialSource: true,
            isSourceStored: true,
            source: async () => relationOf(await load(), [sourceAlias]),
          })
        );
      },
    );
  }
}

/** The parts of each name in a syntax tree, in lower case. */
function namesIn(node: unknown): string[][] {
  if (typeof node !== 'object' || node === null || node instanceof Uint8Array) return [];
  return 'parts' in node
    ? [(node.parts as string[]).map((part) => part.toLowerCase())]
    : Object.values(node).flatMap(namesIn);
}
