import { arrayOf, INT, STRING } from '../../../protocol/types.js';
import { stringLiteral } from '../../../sql/expression.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import { matches } from '../../emit/fragments.js';
import { asInt } from '../../emit/numbers.js';
import { once } from '../../emit/variables.js';
import { foldableArgument } from '../toolkit/arguments.js';
import { define, namedByFirst, scalar } from '../toolkit/define.js';
import { wrongValue } from '../toolkit/errors.js';
import { sameAs } from '../toolkit/forms.js';
import { bindFromJson } from './from-json.js';
import { bindGetJsonObject, PATH_LENIENCY } from './json-extract.js';
import { JSON_DIALECT, schemaOfJson } from './json-schema.js';
import { jsonDocument } from './json-text.js';
import { bindToJson } from './json-write.js';
import { optionsArgument } from './text-options.js';

function ofDocument(text: string, opening: RegExp, use: (json: string) => string): string {
  return once(
    jsonDocument(text, PATH_LENIENCY),
    (json) => `CASE WHEN ${matches(json, opening)} THEN ${use(json)} END`,
  );
}

function bindSchemaOfJson(site: CallSite): Binding {
  optionsArgument(site, 1, []);
  const json = foldableArgument(site, 0, 'string');
  if (json === null) throw wrongValue(site, 0, 'a JSON text', 'UNEXPECTED_NULL');
  return sameAs(stringLiteral(schemaOfJson(String(json), JSON_DIALECT)));
}

export const JSON_FUNCTIONS: readonly FunctionDefinition[] = [
  define('get_json_object(json, path)', bindGetJsonObject),
  define('from_json(json, schema[, options])', bindFromJson),
  namedByFirst(1, define('to_json(value[, options])', bindToJson)),
  scalar('json_array_length(json)', [STRING], INT, ([text]) =>
    ofDocument(text!, /^\s*\[/, (json) => asInt(`json_array_length(${json})`)),
  ),
  scalar('json_object_keys(json)', [STRING], arrayOf(STRING), ([text]) =>
    ofDocument(text!, /^\s*\{/, (json) => `json_keys(${json})`),
  ),
  define('schema_of_json(json[, options])', bindSchemaOfJson),
];
