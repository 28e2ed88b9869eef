import type { FunctionDefinition } from '../../../sql/function.js';
import { ARRAYS } from './arrays.js';
import { CONSTRUCTORS } from './constructors.js';
import { CSV } from './csv.js';
import { ELEMENTS } from './elements.js';
import { HIGHER_ORDER } from './higher-order.js';
import { JSON_FUNCTIONS } from './json.js';
import { MAPS } from './maps.js';
import { VARIANTS } from './variant.js';

export const COLLECTION_FAMILIES: Readonly<Record<string, readonly FunctionDefinition[]>> = {
  Constructors: CONSTRUCTORS,
  'Elements and sizes': ELEMENTS,
  Arrays: ARRAYS,
  Maps: MAPS,
  'Higher-order': HIGHER_ORDER,
  JSON: JSON_FUNCTIONS,
  CSV,
  Variant: VARIANTS,
};
