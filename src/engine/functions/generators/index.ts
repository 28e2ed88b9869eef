import type { FunctionDefinition } from '../../../sql/function.js';
import { GROUPING_FUNCTIONS } from './grouping.js';
import { GENERATORS } from './rows.js';

export const GENERATOR_FAMILIES: Readonly<Record<string, readonly FunctionDefinition[]>> = {
  Generators: GENERATORS,
  Grouping: GROUPING_FUNCTIONS,
};
