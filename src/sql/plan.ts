import { attributesIn, column, columnsIn, newAttribute, someNode } from './expression.js';
import type { Attribute, ColumnReference, Expression, SortKey } from './expression.js';
import type { Parts } from './parts-read.js';
import type { JoinType } from './syntax.js';

/** What the rest of a query asks of one scan. All of it is advice: the query filters again. */
export interface ScanRequest {
  readonly output: readonly Attribute[];
  /** The ids of the attributes whose values matter. The others may come back NULL. */
  readonly needed: ReadonlySet<number>;
  /** Conditions on `output` alone. A row that fails one cannot affect the result. */
  readonly filters: readonly Expression[];
  /** By attribute id, the parts that matter of nested columns. The other members may come back NULL. */
  readonly parts?: ReadonlyMap<number, Parts>;
  /** Any this many rows that pass all the filters will do. */
  readonly matchesWanted?: number;
  /** Whether the query joins, so that the scan's size decides how it is run. */
  readonly isJoined?: boolean;
}

export interface OpenedScan {
  /** Gives every attribute of the request's `output`. */
  readonly plan: Plan;
  /** Facts for EXPLAIN, such as how many files are read. */
  readonly details?: Readonly<Record<string, string>>;
}

/** A table or a set of files, which picks what to read once the whole query is known. */
export interface ScanSource {
  readonly label: string;
  open(request: ScanRequest): Promise<OpenedScan>;
}

export interface NamedExpression {
  readonly attribute: Attribute;
  readonly expression: Expression;
}

interface Node {
  readonly output: readonly Attribute[];
}

interface Unary extends Node {
  readonly input: Plan;
}

export interface Scan extends Node {
  readonly kind: 'scan';
  readonly source: ScanSource;
}

/** Rows that the engine already knows how to produce. Only the engine makes or reads `sql`. */
export interface Native extends Node {
  readonly kind: 'native';
  readonly sql: string;
  /** Whether the engine can tell from the files about how many rows it has. */
  readonly isEstimated?: boolean;
}

export interface Values extends Node {
  readonly kind: 'values';
  readonly rows: readonly (readonly Expression[])[];
}

/** The BIGINTs from `start` up to, but without, `end`. */
export interface Range extends Node {
  readonly kind: 'range';
  readonly start: Expression;
  readonly end: Expression;
  readonly step: Expression;
}

/** May hold window calls. */
export interface Project extends Unary {
  readonly kind: 'project';
  readonly items: readonly NamedExpression[];
}

export interface Filter extends Unary {
  readonly kind: 'filter';
  readonly condition: Expression;
}

export interface Aggregate extends Unary {
  readonly kind: 'aggregate';
  readonly keys: readonly NamedExpression[];
  readonly aggregates: readonly NamedExpression[];
}

/** Repeats each input row for every element of an array. */
export interface Generate extends Unary {
  readonly kind: 'generate';
  readonly rows: Expression;
  readonly element: Attribute;
  /** Whether an empty or NULL array still gives one row, with a NULL element. */
  readonly outer: boolean;
}

export interface Distinct extends Unary {
  readonly kind: 'distinct';
}

export interface Sort extends Unary {
  readonly kind: 'sort';
  readonly keys: readonly SortKey[];
}

export interface Limit extends Unary {
  readonly kind: 'limit';
  readonly count?: Expression;
  readonly offset?: Expression;
}

export interface Join extends Node {
  readonly kind: 'join';
  readonly type: JoinType;
  readonly left: Plan;
  readonly right: Plan;
  readonly condition?: Expression;
  /** Whether `right` reads the columns of `left`. */
  readonly lateral?: boolean;
}

/** Inputs match by position, and already have the output's types. */
export interface SetOperation extends Node {
  readonly kind: 'setOperation';
  readonly operator: 'union' | 'intersect' | 'except';
  readonly all: boolean;
  readonly inputs: readonly Plan[];
}

export interface CommonTable {
  readonly id: number;
  readonly name: string;
  readonly plan: Plan;
}

export interface With extends Unary {
  readonly kind: 'with';
  readonly tables: readonly CommonTable[];
}

export interface CommonTableReference extends Node {
  readonly kind: 'commonTable';
  readonly table: CommonTable;
}

/** The anchor's rows, then those of `step` until it gives none. `step` reads the previous round as `anchor`. */
export interface Recursion extends Node {
  readonly kind: 'recursion';
  readonly anchor: CommonTable;
  readonly step: Plan;
  readonly maxLevel: number;
}

/** A resolved, typed query. */
export type Plan =
  | Scan
  | Native
  | Values
  | Range
  | Project
  | Filter
  | Aggregate
  | Generate
  | Distinct
  | Sort
  | Limit
  | Join
  | SetOperation
  | With
  | Recursion
  | CommonTableReference;

export const ONE_ROW: Plan = { kind: 'values', output: [], rows: [[]] };

export function named(name: string, expression: Expression): NamedExpression {
  return { attribute: newAttribute(name, expression.type), expression };
}

export function passThrough(attribute: Attribute): NamedExpression {
  return { attribute, expression: column(attribute) };
}

export function project(input: Plan, items: readonly NamedExpression[]): Plan {
  return { kind: 'project', input, items, output: items.map(({ attribute }) => attribute) };
}

/** Keeps the input's columns and adds more. */
export function extend(input: Plan, items: readonly NamedExpression[]): Plan {
  return items.length === 0 ? input : project(input, [...input.output.map(passThrough), ...items]);
}

export function select(input: Plan, attributes: readonly Attribute[]): Plan {
  return project(input, attributes.map(passThrough));
}

export function filter(input: Plan, condition: Expression | undefined): Plan {
  return condition ? { kind: 'filter', input, condition, output: input.output } : input;
}

export function aggregate(
  input: Plan,
  keys: readonly NamedExpression[],
  aggregates: readonly NamedExpression[],
): Plan {
  return {
    kind: 'aggregate',
    input,
    keys,
    aggregates,
    output: [...keys, ...aggregates].map(({ attribute }) => attribute),
  };
}

export function generate(
  input: Plan,
  generator: Pick<Generate, 'rows' | 'element' | 'outer'>,
): Plan {
  return { kind: 'generate', input, ...generator, output: [...input.output, generator.element] };
}

export function distinct(input: Plan): Plan {
  return { kind: 'distinct', input, output: input.output };
}

export function sort(input: Plan, keys: readonly SortKey[]): Plan {
  return keys.length === 0 ? input : { kind: 'sort', input, keys, output: input.output };
}

export function limit(input: Plan, count: Expression | undefined, offset?: Expression): Plan {
  return count || offset ? { kind: 'limit', input, count, offset, output: input.output } : input;
}

export function join(type: JoinType, left: Plan, right: Plan, condition?: Expression): Join {
  const output =
    type === 'semi' || type === 'anti' ? left.output : [...left.output, ...right.output];
  return { kind: 'join', type, left, right, condition, output };
}

export function unionAll(inputs: readonly Plan[]): Plan {
  if (inputs.length === 1) return inputs[0]!;
  const output = inputs[0]!.output.map(({ name, type }) => newAttribute(name, type));
  return { kind: 'setOperation', operator: 'union', all: true, inputs, output };
}

export function inputsOf(plan: Plan): readonly Plan[] {
  if (plan.kind === 'join') return [plan.left, plan.right];
  if (plan.kind === 'setOperation') return plan.inputs;
  if (plan.kind === 'recursion') return [plan.anchor.plan, plan.step];
  if (plan.kind === 'with') return [...plan.tables.map((table) => table.plan), plan.input];
  return 'input' in plan ? [plan.input] : [];
}

function isPlainValue(cell: Expression): boolean {
  return cell.kind === 'literal' || (cell.kind === 'cast' && isPlainValue(cell.operand));
}

/** The expressions that a node itself computes, less the plain values of a VALUES list, which may be very many. */
export function expressionsOf(plan: Plan): readonly Expression[] {
  switch (plan.kind) {
    case 'values':
      return plan.rows.flatMap((row) => row.filter((cell) => !isPlainValue(cell)));
    case 'range':
      return [plan.start, plan.end, plan.step];
    case 'project':
      return plan.items.map(({ expression }) => expression);
    case 'aggregate':
      return [...plan.keys, ...plan.aggregates].map(({ expression }) => expression);
    case 'generate':
      return [plan.rows];
    case 'sort':
      return plan.keys.map(({ expression }) => expression);
    case 'filter':
    case 'join':
      return plan.condition ? [plan.condition] : [];
    case 'limit':
      return [plan.count, plan.offset].filter((bound) => bound !== undefined);
    default:
      return [];
  }
}

export function subqueriesIn(expression: Expression): Plan[] {
  const found: Plan[] = [];
  someNode(expression, (node) => {
    if (node.kind === 'subquery') found.push(node.plan);
    return false;
  });
  return found;
}

/** Every node of a plan, those in its subqueries included. */
export function nodesOf(plan: Plan): Plan[] {
  const nodes = [plan];
  for (const node of nodes) {
    for (const child of [...inputsOf(node), ...expressionsOf(node).flatMap(subqueriesIn)])
      nodes.push(child);
  }
  return nodes;
}

/** The columns of enclosing queries that a plan reads. */
export function outerColumns(plan: Plan): ColumnReference[] {
  const nodes = nodesOf(plan);
  const own = new Set(nodes.flatMap(({ output }) => output));
  return nodes
    .flatMap(expressionsOf)
    .flatMap(columnsIn)
    .filter(({ attribute }) => !own.has(attribute));
}

export function outerAttributes(plan: Plan): Attribute[] {
  return outerColumns(plan).map(({ attribute }) => attribute);
}

/** The columns that an expression reads, through correlated subqueries too. */
export function attributesRead(expression: Expression): Attribute[] {
  if (expression.kind === 'column') return [expression.attribute];
  return [...attributesIn(expression), ...subqueriesIn(expression).flatMap(outerAttributes)];
}
