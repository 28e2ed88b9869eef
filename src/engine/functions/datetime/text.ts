import { STRING, TIMESTAMP } from '../../../protocol/types.js';
import type { FunctionDefinition } from '../../../sql/function.js';
import { compiled, constantArgument, nullOf } from '../define.js';
import { formatDatetime } from './format.js';

export const DATETIME_TEXT: readonly FunctionDefinition[] = [
  compiled('date_format(timestamp, fmt)', [TIMESTAMP, STRING], STRING, (site) => {
    const pattern = constantArgument(site, 1);
    return pattern === null
      ? nullOf(STRING)
      : ([time], { timeZone }) => formatDatetime(time!, pattern, timeZone);
  }),
];
