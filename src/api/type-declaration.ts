import type { DataType, Field } from '../protocol/types.js';

function scriptType(type: DataType, indent: string): string {
  const orNull = (inner: DataType, nullable: boolean): string =>
    scriptType(inner, indent) + (nullable ? ' | null' : '');
  switch (type.kind) {
    case 'boolean':
      return 'boolean';
    case 'byte':
    case 'short':
    case 'integer':
    case 'float':
    case 'double':
      return 'number';
    case 'long':
      return 'bigint';
    case 'binary':
      return 'Uint8Array';
    case 'void':
      return 'null';
    case 'array':
      return `Array<${orNull(type.element, type.containsNull)}>`;
    case 'map':
      return `Map<${scriptType(type.key, indent)}, ${orNull(type.value, type.valueContainsNull)}>`;
    case 'struct':
      return objectType(type.fields, indent);
    default:
      return 'string';
  }
}

function objectType(fields: readonly Field[], outer: string): string {
  const indent = `${outer}  `;
  const members = fields.map(({ name, type, nullable, metadata: { comment } }) => {
    const note =
      typeof comment === 'string'
        ? `${indent}/** ${comment.replaceAll('*/', '*\\/').replace(/[\s\p{Cc}]+/gu, ' ')} */\n`
        : '';
    const key = /^[a-z_$][\w$]*$/i.test(name) ? name : JSON.stringify(name);
    return `${note}${indent}${key}: ${scriptType(type, indent)}${nullable ? ' | null' : ''};\n`;
  });
  return `{\n${members.join('')}${outer}}`;
}

/** A TypeScript interface for the rows that a table gives, named after the table. */
export function typeDeclaration(tableName: string, fields: readonly Field[]): string {
  const name = (tableName.match(/[\p{L}\p{Nd}]+/gu) ?? [])
    .map((word) => word[0]!.toUpperCase() + word.slice(1))
    .join('');
  return `export interface ${/^\p{L}/u.test(name) ? name : `Table${name}`} ${objectType(fields, '')}\n`;
}
