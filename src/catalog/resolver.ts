import { FUNCTIONS } from '../engine/functions/registry.js';
import { SiltError } from '../errors.js';
import { noteTable } from '../log/sources.js';
import { Transaction } from '../log/transaction.js';
import { Analyzer } from '../sql/analyzer/analyzer.js';
import type { NameResolver } from '../sql/analyzer/context.js';
import { aliased, relationOf } from '../sql/analyzer/relations.js';
import type { Relation } from '../sql/analyzer/scope.js';
import { describeName } from '../sql/describe.js';
import { parseWhole } from '../sql/parser/parser.js';
import { parseQuery } from '../sql/parser/queries.js';
import type { QuerySyntax, TableFunctionSyntax, TableSyntax } from '../sql/syntax.js';
import type { OperationContext } from '../table/context.js';
import { tableRelation } from '../table/scan.js';
import { resolveVersion } from '../table/time-travel.js';
import type { ViewEntry } from './catalog-store.js';
import { CHANGE_FUNCTIONS } from './change-relations.js';
import { DESCRIBED_FUNCTIONS } from './described-relations.js';
import { FILE_FUNCTIONS, fileRelation } from './file-relations.js';
import type { Names } from './names.js';
import { systemView } from './system-views.js';
import { MAX_VIEW_DEPTH, queryOf } from './views.js';

const TABLE_FUNCTIONS = new Map(
  Object.entries({ ...FILE_FUNCTIONS, ...CHANGE_FUNCTIONS, ...DESCRIBED_FUNCTIONS }),
);

/** A wide view's text names every column, and a temporary one is used many times. */
const parsedViews = new WeakMap<ViewEntry, QuerySyntax>();

function parsedQuery(view: ViewEntry): QuerySyntax {
  if (!parsedViews.has(view)) parsedViews.set(view, parseWhole(queryOf(view), parseQuery));
  return parsedViews.get(view)!;
}

/** Gives the analyzer the tables, views and files that names stand for. */
export class CatalogResolver implements NameResolver {
  constructor(
    private readonly context: OperationContext,
    private readonly names: Names,
    private readonly viewDepth = 0,
  ) {}

  async table(reference: TableSyntax): Promise<Relation> {
    const { context, names } = this;
    const { parts, asOf } = reference;
    const temporary = names.temporaryView(reference);
    const found =
      temporary ??
      (await systemView(context, names, reference)) ??
      (await fileRelation(context, names, reference)) ??
      (await names.require(reference));
    if (!('log' in found)) {
      if (asOf)
        throw new SiltError(
          'UNSUPPORTED_FEATURE.TIME_TRAVEL',
          `${describeName(parts)} has no past versions, as it is not a Delta table.`,
        );
      if ('plan' in found) return found;
      return this.view(temporary ? parts : names.qualify(parts), found, found === temporary);
    }
    const { log } = found;
    const transaction = asOf
      ? new Transaction(log, await log.at(context.job, await resolveVersion(context, log, asOf)))
      : await context.begin(log);
    noteTable(context.job, transaction.snapshot, { name: found.name });
    return tableRelation(context.job, transaction, found.name ?? parts);
  }

  async tableFunction(call: TableFunctionSyntax): Promise<Relation | undefined> {
    return TABLE_FUNCTIONS.get(call.name)?.(this.context, this.names, call);
  }

  private async view(
    qualifier: readonly string[],
    view: ViewEntry,
    isTemporary: boolean,
  ): Promise<Relation> {
    const name = qualifier.at(-1)!;
    if (this.viewDepth >= MAX_VIEW_DEPTH)
      throw new SiltError(
        'RECURSIVE_VIEW',
        `The view ${name} refers to itself, or views nest more than ${MAX_VIEW_DEPTH} deep.`,
      );
    const names = this.names.within(view, isTemporary);
    const resolver = new CatalogResolver(this.context, names, this.viewDepth + 1);
    try {
      const plan = await new Analyzer(FUNCTIONS, this.context.analyzer.session, resolver).query(
        parsedQuery(view),
      );
      const { columns } = aliased(relationOf(plan), { name, columns: view.columns });
      return { plan, columns: columns.map((each) => ({ ...each, qualifier })) };
    } catch (error) {
      // An offset into the view's text means nothing in the caller's script.
      if (error instanceof SiltError) error.offset = undefined;
      throw error;
    }
  }
}
