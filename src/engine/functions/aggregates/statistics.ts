import { DOUBLE, LONG } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import type { FunctionDefinition } from '../../../sql/function.js';
import { fail } from '../../emit/fragments.js';
import { asLong } from '../../emit/numbers.js';
import { mapList, once } from '../../emit/variables.js';
import { argumentAs } from '../toolkit/arguments.js';
import { aggregate } from '../toolkit/define.js';

/** One of the engine's aggregates, on the call's arguments. */
type Measure = (name: string) => string;

function statistic(
  signature: string,
  form: (measure: Measure) => string,
  type: DataType = DOUBLE,
): FunctionDefinition {
  return aggregate(signature, (site) => ({
    args: site.args.map((_, index) => argumentAs(site, index, DOUBLE)),
    type,
    form: (args, context) => form((name) => context.aggregate(name, args)),
  }));
}

function plain(names: string, parameters: string): FunctionDefinition {
  return statistic(`${names}(${parameters})`, (measure) => measure(names.split('|')[0]!));
}

/** The engine's own skewness and kurtosis come from raw powers, which lose every digit far from zero. */
function standardMoment(name: string, order: number, normal: number): FunctionDefinition {
  return statistic(`${name}(expr)`, (measure) =>
    once(measure('list'), (values) =>
      once(`list_avg(${values})`, (mean) => {
        const moment = (power: number): string =>
          `list_avg(${mapList(values, (value) => `pow(${value} - ${mean}, ${power})`)})`;
        return `CASE WHEN list_min(${values}) <> list_max(${values}) THEN ${moment(order)} / pow(${moment(2)}, ${order / 2}) - ${normal} END`;
      }),
    ),
  );
}

function correlation(measure: Measure): string {
  const constant = fail(
    'DIVIDE_BY_ZERO',
    'corr divides by zero when a column holds only one value.',
    DOUBLE,
  );
  return `CASE WHEN ${measure('regr_count')} < 2 THEN NULL WHEN ${measure('regr_sxx')} = 0 OR ${measure('regr_syy')} = 0 THEN ${constant} ELSE ${measure('corr')} END`;
}

export const STATISTICS: readonly FunctionDefinition[] = [
  ...['stddev_samp|stddev|std', 'stddev_pop', 'var_samp|variance', 'var_pop'].map((names) =>
    plain(names, 'expr'),
  ),
  standardMoment('skewness', 3, 0),
  standardMoment('kurtosis', 4, 3),
  ...['covar_pop', 'covar_samp', 'regr_sxx', 'regr_sxy', 'regr_syy', 'regr_r2'].map((name) =>
    plain(name, 'y, x'),
  ),
  ...['regr_slope', 'regr_intercept'].map((name) =>
    statistic(
      `${name}(y, x)`,
      (measure) => `CASE WHEN ${measure('regr_sxx')} <> 0 THEN ${measure(name)} END`,
    ),
  ),
  statistic('regr_count(y, x)', (measure) => asLong(measure('regr_count')), LONG),
  statistic('corr(y, x)', correlation),
];
