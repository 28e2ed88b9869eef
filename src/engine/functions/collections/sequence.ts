import {
  arrayOf,
  isDatetime,
  isIntegral,
  isInterval,
  LONG,
  TIMESTAMP,
  TIMESTAMP_NTZ,
} from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { unify } from '../../../sql/coercion.js';
import type { Binding, CallSite, Form } from '../../../sql/function.js';
import { fail, fromMicros, UNSUPPORTED } from '../../emit/fragments.js';
import { nativeCast, raise } from '../../emit/quote.js';
import { filterList, mapList, share } from '../../emit/variables.js';
import { MICROS_PER_DAY } from '../datetime/calendar.js';
import { wrongOperands } from '../toolkit/errors.js';
import { strict } from '../toolkit/forms.js';

const MAX_LENGTH = 100_000_000;

/** Checks the bounds, given as numbers, before `values` lists what lies between them. */
function checked([start, stop, step]: readonly string[], type: DataType, values: string): string {
  const message = `concat('A sequence cannot go from its start to its stop by steps of ', ${step}, '.')`;
  return `CASE WHEN ${start} <> ${stop} AND sign(${step}) <> CASE WHEN ${start} < ${stop} THEN 1 ELSE -1 END THEN ${raise('ILLEGAL_SEQUENCE_BOUNDARIES', message, type)}
    WHEN abs(CAST(${stop} AS DOUBLE) - ${start}) > abs(CAST(${step} AS DOUBLE)) * ${MAX_LENGTH} THEN ${fail('COLLECTION_SIZE_LIMIT_EXCEEDED', `A sequence can have at most ${MAX_LENGTH} elements.`, type)}
    ELSE ${values} END`;
}

function series([start, stop, step]: readonly string[]): string {
  return `generate_series(${start}, ${stop}, CASE WHEN ${step} = 0 THEN 1 ELSE ${step} END)`;
}

function integers(type: DataType): Form {
  return ([start, stop, step = `CASE WHEN ${start} <= ${stop} THEN 1 ELSE -1 END`]) => {
    const bounds = [start!, stop!, step].map((bound) => nativeCast(bound, LONG));
    return checked(bounds, arrayOf(type), nativeCast(series(bounds), arrayOf(type)));
  };
}

/** Each element is the start plus a multiple of the step, so the 31st comes back after a short month. Whole days follow the wall clock. */
function datetimes(type: DataType, byMonths: boolean): Form {
  const instantType = type.kind === 'timestamp' ? TIMESTAMP : TIMESTAMP_NTZ;
  return (
    [
      start,
      stop,
      step = `CASE WHEN ${start} <= ${stop} THEN ${MICROS_PER_DAY} ELSE -${MICROS_PER_DAY} END`,
    ],
    context,
  ) => {
    const micros = (value: string): string => `epoch_us(${context.cast(value, type, instantType)})`;
    const wallClock = context.cast(start!, type, TIMESTAMP_NTZ);
    const shifted = (interval: string): string =>
      `epoch_us(${context.cast(`(${wallClock} + ${interval})`, TIMESTAMP_NTZ, instantType)})`;
    const nth = (count: string): string =>
      byMonths
        ? shifted(`to_months(CAST(${count} * (${step}) AS INTEGER))`)
        : `${shifted(`to_days(CAST(${count} * ((${step}) // ${MICROS_PER_DAY}) AS INTEGER))`)} + ${count} * ((${step}) % ${MICROS_PER_DAY})`;
    const leastStep = byMonths ? `CAST(${step} AS BIGINT) * 28 * ${MICROS_PER_DAY}` : step;
    return share([micros(start!), micros(stop!), `(${leastStep})`], (from, to, stride) => {
      const counts = `generate_series(0, CASE WHEN ${from} = ${to} THEN 0 ELSE (${to} - ${from}) // ${stride} + 1 END)`;
      const inside = filterList(
        mapList(counts, nth),
        (at) => `${at} BETWEEN least(${from}, ${to}) AND greatest(${from}, ${to})`,
      );
      const values = mapList(inside, (at) => nativeCast(fromMicros(at, type), type));
      const result = checked([from, to, stride], arrayOf(type), values);
      if (type.kind !== 'date') return result;
      return `CASE WHEN ${stride} % ${MICROS_PER_DAY} = 0 THEN ${result} ELSE ${fail(UNSUPPORTED, 'A sequence of dates needs a step of whole days.', arrayOf(type))} END`;
    });
  };
}

export function bindSequence(site: CallSite): Binding {
  const step = site.args[2];
  const byInterval = step !== undefined && isInterval(step.type);
  const bounds = unify(byInterval ? site.args.slice(0, 2) : site.args, 'sequence');
  const { type } = bounds[0]!;
  const args = byInterval ? [...bounds, step] : bounds;
  if (isIntegral(type) && !byInterval)
    return { args, type: arrayOf(type), form: strict(integers(type)) };
  if (isDatetime(type) && (byInterval || !step))
    return {
      args,
      type: arrayOf(type),
      form: strict(datetimes(type, step?.type.kind === 'yearMonthInterval')),
    };
  throw wrongOperands(
    site,
    'integers, or dates or timestamps with an interval as the step',
    'SEQUENCE_WRONG_INPUT_TYPES',
  );
}
