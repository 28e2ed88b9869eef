import type { FunctionDefinition } from '../../../sql/function.js';
import { BASIC_AGGREGATES } from './basic.js';

export const AGGREGATE_FAMILIES: Readonly<Record<string, readonly FunctionDefinition[]>> = {
  Aggregate: BASIC_AGGREGATES,
};
