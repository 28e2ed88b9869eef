import type { FunctionDefinition } from '../../sql/function.js';
import { ARITHMETIC } from './arithmetic.js';
import { CONDITIONAL } from './conditional.js';
import { PREDICATES } from './predicates.js';

export const SCALAR_FAMILIES: Readonly<Record<string, readonly FunctionDefinition[]>> = {
  Predicates: PREDICATES,
  Arithmetic: ARITHMETIC,
  Conditional: CONDITIONAL,
};
