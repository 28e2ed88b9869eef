import { STRING, VARIANT } from '../../../protocol/types.js';
import type { FunctionDefinition } from '../../../sql/function.js';
import { Parser } from '../../../sql/parser/parser.js';
import { parseSchemaText } from '../../../sql/parser/types.js';
import { argumentAs, scalar } from '../define.js';
import { counted, literalArgument } from './arguments.js';
import { castFromVariant } from './variant-values.js';

export const VARIANTS: readonly FunctionDefinition[] = [
  scalar('parse_json(json)', [STRING], VARIANT, ([text]) => `CAST(CAST(${text} AS JSON) AS VARIANT)`),
  counted('to_json(value)', ({ args }) => ({ args, type: STRING, form: ([value]) => `CAST(to_json(${value}) AS VARCHAR)` })),
  counted('variant_get(variant, path[, type])', (site) => {
    const type = site.args.length > 2 ? parseSchemaText(new Parser(String(literalArgument(site, 2, 'string')))) : VARIANT;
    return {
      args: [site.args[0]!, argumentAs(site, 1, STRING)],
      type,
      form: ([value, path], context) => castFromVariant(`CAST(json_extract(CAST(${value} AS JSON), ${path}) AS VARIANT)`, type, 'ansi', context),
    };
  }),
];
