// A query as it was written, before any name is resolved. As in Spark, a quote marks what is unresolved.
import { counted } from '../errors.js';
import { typeName } from '../protocol/types.js';
import { describe, describeName } from './describe.js';
import { literal } from './expression.js';
import { capitalized, listed } from './plan-tree.js';
import type { PlanStep } from './plan-tree.js';
import type {
  ExpressionSyntax,
  OrderedSyntax,
  QuerySyntax,
  RelationSyntax,
  SelectSyntax,
} from './syntax.js';

function text(syntax: ExpressionSyntax): string {
  switch (syntax.kind) {
    case 'literal':
      return describe(literal(syntax.value, syntax.type));
    case 'name':
      return `'${describeName(syntax.parts)}`;
    case 'star':
      return [...syntax.qualifier, '*'].join('.');
    case 'cast':
      return `CAST(${text(syntax.operand)} AS ${typeName(syntax.type).toUpperCase()})`;
    case 'member':
      return `${text(syntax.operand)}.${syntax.name}`;
    case 'subscript':
      return `${text(syntax.operand)}[${text(syntax.index)}]`;
    case 'named':
      return `${text(syntax.operand)} AS ${syntax.name}`;
    case 'multiNamed':
      return `${text(syntax.operand)} AS (${syntax.names.join(', ')})`;
    case 'lambda':
      return `(${syntax.parameters.join(', ')}) -> ${text(syntax.body)}`;
    case 'about':
      return `${text(syntax.body)} OF ${text(syntax.subject)}`;
    case 'subject':
      return '_';
    case 'subquery':
      return `${syntax.use}-subquery(${syntax.operands.map(text).join(', ')})`;
    case 'call': {
      const args = syntax.args.map(text);
      return args.length === 2 && /^(\W+|and|or)$/.test(syntax.name)
        ? `(${args.join(` ${syntax.name.toUpperCase()} `)})`
        : `'${syntax.name}(${syntax.distinct ? 'DISTINCT ' : ''}${args.join(', ')})`;
    }
  }
}

function step(name: string, summary: string, ...children: PlanStep[]): PlanStep {
  return { name: `'${name}`, summary, children };
}

/** `input`, under a step for a clause if the query has it. */
function under(name: string, clause: ExpressionSyntax | undefined, input: PlanStep): PlanStep {
  return clause ? step(name, text(clause), input) : input;
}

const list = (items: readonly ExpressionSyntax[]): string => listed(items.map(text));

function relationSteps(relation: RelationSyntax): PlanStep {
  switch (relation.kind) {
    case 'table':
      return step('UnresolvedRelation', listed(relation.parts));
    case 'tableFunction':
      return step('UnresolvedTableValuedFunction', `${relation.name}, ${list(relation.args)}`);
    case 'derived':
      return parsedSteps(relation.query);
    case 'alias':
      return step('SubqueryAlias', relation.name, relationSteps(relation.relation));
    case 'join':
      return step(
        'Join',
        [capitalized(relation.type), ...(relation.on ? [text(relation.on)] : [])].join(', '),
        relationSteps(relation.left),
        relationSteps(relation.right),
      );
    default:
      return step(capitalized(relation.kind), '', relationSteps(relation.relation));
  }
}

function selectSteps({
  from,
  where,
  groupBy,
  items,
  having,
  qualify,
  distinct,
}: SelectSyntax): PlanStep {
  const rows = under('Filter', where, from ? relationSteps(from) : step('OneRowRelation', ''));
  const chosen = groupBy
    ? step(
        'Aggregate',
        `${groupBy.keys === 'all' ? 'ALL' : list(groupBy.keys)}, ${list(items)}`,
        rows,
      )
    : step('Project', list(items), rows);
  const kept = under('Qualify', qualify, under('UnresolvedHaving', having, chosen));
  return distinct ? step('Distinct', '', kept) : kept;
}

function orderedSteps({ body, orderBy, limit, offset }: OrderedSyntax): PlanStep {
  const keys = orderBy.map((key) => `${text(key.expression)} ${key.descending ? 'DESC' : 'ASC'}`);
  const rows = keys.length > 0 ? step('Sort', listed(keys), parsedSteps(body)) : parsedSteps(body);
  return under('Limit', limit, under('Offset', offset, rows));
}

export function parsedSteps(query: QuerySyntax): PlanStep {
  switch (query.kind) {
    case 'select':
      return selectSteps(query);
    case 'ordered':
      return orderedSteps(query);
    case 'values':
      return step('UnresolvedInlineTable', counted(query.rows.length, 'row'));
    case 'setOperation':
      return step(
        capitalized(query.operator),
        query.all ? 'All' : 'Distinct',
        ...query.operands.map(parsedSteps),
      );
    case 'with':
      return step(
        'With',
        '',
        ...query.tables.map((table) => step('SubqueryAlias', table.name, parsedSteps(table.query))),
        parsedSteps(query.body),
      );
  }
}
