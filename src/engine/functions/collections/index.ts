import type { FunctionDefinition } from '../../../sql/function.js';
import { CONSTRUCTORS } from './constructors.js';

export const COLLECTION_FAMILIES: Readonly<Record<string, readonly FunctionDefinition[]>> = {
  Constructors: CONSTRUCTORS,
};
