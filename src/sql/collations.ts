// Silt compares strings by their bytes. A column with another collation may be read and passed
// along, but a query whose answer would depend on that collation is refused.
import { SiltError } from '../errors.js';
import { childTypes, containsType } from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import { childrenOf, modifierExpressions } from './expression.js';
import type { Attribute, Expression } from './expression.js';
import { expressionsOf, nodesOf } from './plan.js';
import type { Plan, ScanSource } from './plan.js';

export interface CollatedColumn {
  readonly name: string;
  readonly collation: string;
}

/** A source that knows which of its attributes, by id, have a collation. */
export interface CollatedSource extends ScanSource {
  readonly collated: ReadonlyMap<number, CollatedColumn>;
}

/** Functions that give the same answer under every collation. */
const INDIFFERENT = new Set(
  `isnull isnotnull count first last any_value collect_list if case coalesce nvl ifnull array struct
  named_struct size explode length char_length octet_length substring substr left right concat
  concat_ws || md5 sha1 sha2 hex base64 encode to_json`.split(/\s+/),
);

/** The first collation but the binary one, in a column or in what it holds. */
export function collationOf({
  type,
  metadata,
}: Pick<Field, 'type' | 'metadata'>): string | undefined {
  const own = Object.values(metadata.__COLLATIONS ?? {}).map(String);
  const inner =
    type.kind === 'struct'
      ? type.fields
      : childTypes(type).map((child) => ({ type: child, metadata: {} }));
  return [...own, ...inner.map(collationOf)].find(
    (name) => name !== undefined && !/\bUTF8_BINARY$/i.test(name),
  );
}

/** The `collated` of a source that gives these fields as these attributes. */
export function collatedColumns(
  fields: readonly Field[],
  attributes: readonly Attribute[],
): Map<number, CollatedColumn> {
  const collated = new Map<number, CollatedColumn>();
  for (const [index, field] of fields.entries()) {
    const collation = collationOf(field);
    if (collation) collated.set(attributes[index]!.id, { name: field.name, collation });
  }
  return collated;
}

function refuse(column: CollatedColumn | undefined): void {
  if (!column) return;
  throw new SiltError(
    'UNSUPPORTED_FEATURE.COLLATION',
    `The column ${column.name} has the collation ${column.collation}, by which Silt cannot compare, sort or group. To go by its bytes, use CAST(${column.name} AS BINARY).`,
  );
}

/** Follows collated values through a plan. */
class Trace {
  constructor(readonly collated: Map<number, CollatedColumn>) {}

  private firstOf(attributes: readonly Attribute[]): CollatedColumn | undefined {
    return attributes.map(({ id }) => this.collated.get(id)).find(Boolean);
  }

  /** The column whose collation a value has. */
  private origin(value: Expression): CollatedColumn | undefined {
    if (value.kind === 'column') return this.collated.get(value.attribute.id);
    const inner =
      value.kind === 'subquery' && value.use !== 'exists'
        ? this.firstOf(value.plan.output)
        : undefined;
    const origin =
      childrenOf(value)
        .map((child) => this.origin(child))
        .find(Boolean) ?? inner;
    if (value.kind === 'subquery' && value.use === 'in') refuse(origin);
    if (value.kind === 'call') {
      if (!INDIFFERENT.has(value.name) || value.distinct) refuse(origin);
      for (const key of modifierExpressions(value)) refuse(this.origin(key));
    }
    return origin && containsType(value.type, ({ kind }) => kind === 'string') ? origin : undefined;
  }

  private mark({ id }: Attribute, origin: CollatedColumn | undefined): void {
    if (origin) this.collated.set(id, origin);
  }

  private markByPosition({ output }: Plan, inputs: readonly Plan[]): void {
    output.forEach((attribute, index) =>
      this.mark(attribute, this.firstOf(inputs.map((input) => input.output[index]!))),
    );
  }

  visit(plan: Plan): void {
    const origins = expressionsOf(plan).map((value) => this.origin(value));
    switch (plan.kind) {
      case 'project':
        return plan.output.forEach((attribute, index) => this.mark(attribute, origins[index]));
      case 'aggregate':
        refuse(origins.slice(0, plan.keys.length).find(Boolean));
        return plan.output.forEach((attribute, index) => this.mark(attribute, origins[index]));
      case 'generate':
        return this.mark(plan.element, origins[0]);
      case 'distinct':
        return refuse(this.firstOf(plan.output));
      case 'commonTable':
        return this.markByPosition(plan, [plan.table.plan]);
      case 'recursion':
        return this.markByPosition(plan, [plan.anchor.plan, plan.step]);
      case 'setOperation':
        this.markByPosition(plan, plan.inputs);
        return plan.operator === 'union' && plan.all
          ? undefined
          : refuse(this.firstOf(plan.output));
      default:
        return refuse(origins.find(Boolean));
    }
  }
}

export function assertCollationsUnused(root: Plan, sources: readonly ScanSource[]): void {
  const trace = new Trace(
    new Map(sources.flatMap((source) => [...((source as Partial<CollatedSource>).collated ?? [])])),
  );
  // A common table or a correlated subquery may come before what it reads, so this repeats until nothing is new.
  for (let known = 0; known < trace.collated.size;) {
    known = trace.collated.size;
    for (const node of nodesOf(root).reverse()) trace.visit(node);
  }
}
