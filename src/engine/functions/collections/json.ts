import { arrayOf, INT, STRING } from '../../../protocol/types.js';
import { stringLiteral } from '../../../sql/expression.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import { once } from '../../emit/variables.js';
import { sameAs, scalar } from '../define.js';
import { counted, literalArgument, mismatch, namedByFirst } from './arguments.js';
import { bindGetJsonObject, PATH_LENIENCY } from './json-extract.js';
import { bindFromJson } from './json-read.js';
import { JSON_DIALECT, schemaOfJson } from './json-schema.js';
import { jsonDocument } from './json-text.js';
import { bindToJson } from './json-write.js';
import { matches } from './sql.js';
import { optionsArgument } from './text-options.js';

function ofDocument(text: string, opening: RegExp, use: (json: string) => string): string {
  return once(
    jsonDocument(text, PATH_LENIENCY),
    (json) => `CASE WHEN ${matches(json, opening)} THEN ${use(json)} END`,
  );
}

function bindSchemaOfJson(site: CallSite): Binding {
  optionsArgument(site, 1, []);
  const json = literalArgument(site, 0, 'string');
  if (json === null)
    throw mismatch('UNEXPECTED_NULL', 'schema_of_json needs a JSON text, not NULL.');
  return sameAs(stringLiteral(schemaOfJson(String(json), JSON_DIALECT)));
}

export const JSON_FUNCTIONS: readonly FunctionDefinition[] = [
  counted('get_json_object(json, path)', bindGetJsonObject),
  counted('from_json(json, schema[, options])', bindFromJson),
  namedByFirst(1, counted('to_json(value[, options])', bindToJson)),
  scalar('json_array_length(json)', [STRING], INT, ([text]) =>
    ofDocument(text!, /^\s*\[/, (json) => `CAST(json_array_length(${json}) AS INTEGER)`),
  ),
  scalar('json_object_keys(json)', [STRING], arrayOf(STRING), ([text]) =>
    ofDocument(text!, /^\s*\{/, (json) => `json_keys(${json})`),
  ),
  counted('schema_of_json(json[, options])', bindSchemaOfJson),
];
