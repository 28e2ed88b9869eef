import {
  childNames,
  DEFAULT_KEY,
  GENERATION_KEY,
  identityOf,
  metadataText,
} from '../../protocol/columns.js';
import type { SchemaChange, SchemaNode } from '../../protocol/survey.js';
import { childTypes, field as fieldOf, isNested } from '../../protocol/types.js';
import type { DataType, Field } from '../../protocol/types.js';
import { describeName } from '../../sql/describe.js';
import { asDeclared, typeText } from '../../table/declared-types.js';

function rulesOf(field: Field): string[] {
  const identity = identityOf(field);
  const [fallback, generated] = [DEFAULT_KEY, GENERATION_KEY].map((key) =>
    metadataText(field, key),
  );
  return [
    !field.nullable && 'NOT NULL',
    fallback && `DEFAULT ${fallback}`,
    generated && `GENERATED AS (${generated})`,
    identity && `IDENTITY (START WITH ${identity.start} INCREMENT BY ${identity.step})`,
  ].filter((rule) => typeof rule === 'string');
}

/** The members of a nested type, as a tree. */
export function schemaTree(type: DataType): SchemaNode[] {
  const names = childNames(type);
  const fields =
    type.kind === 'struct'
      ? type.fields.map(asDeclared)
      : childTypes(type).map((child, index) => fieldOf(names[index]!, child));
  return fields.map((field) => ({
    name: field.name,
    type: isNested(field.type) ? field.type.kind : typeText(field.type),
    comment: metadataText(field, 'comment'),
    rules: rulesOf(field),
    children: schemaTree(field.type),
  }));
}

function declarations(
  nodes: readonly SchemaNode[],
  parents: readonly string[] = [],
): [string, string][] {
  return nodes.flatMap(({ name, type, rules, comment, children }): [string, string][] => [
    [
      describeName([...parents, name]),
      [type, ...rules, ...(comment ? [`COMMENT ${comment}`] : [])].join(' '),
    ],
    ...declarations(children, [...parents, name]),
  ]);
}

export function schemaChanges(from: DataType, to: DataType): SchemaChange[] {
  const [before, after] = [
    new Map(declarations(schemaTree(from))),
    new Map(declarations(schemaTree(to))),
  ];
  return [...new Set([...before.keys(), ...after.keys()])]
    .map((column) => ({ column, before: before.get(column), after: after.get(column) }))
    .filter((change) => change.before !== change.after);
}
