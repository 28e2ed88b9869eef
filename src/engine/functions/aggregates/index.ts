import type { FunctionDefinition } from '../../../sql/function.js';
import { PERCENTILES } from './percentiles.js';
import { PICKS } from './picks.js';
import { STATISTICS } from './statistics.js';
import { TOTALS } from './totals.js';
import { WINDOWS } from './windows.js';

export const AGGREGATE_FAMILIES: Readonly<Record<string, readonly FunctionDefinition[]>> = {
  Aggregates: [...TOTALS, ...PICKS],
  Statistics: [...STATISTICS, ...PERCENTILES],
  Windows: WINDOWS,
};
