import { allOf, call } from '../engine/functions/registry.js';
import { Job } from '../engine/job.js';
import {
  attributesIn,
  column,
  conjunctsOf,
  intLiteral,
  isRowFunction,
  literal,
} from '../sql/expression.js';
import type { Attribute, Expression } from '../sql/expression.js';
import { filter, named, passThrough, project } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';

/**
 * Reads remote files that do not fit in the cache together. Each run of them is fetched, its
 * matching rows are kept in the engine, and its copies make room for the next.
 */
export async function storeRunByRun(
  job: Job,
  runs: readonly { readonly start: number; readonly end: number }[],
  fileIndex: Attribute,
  conditions: readonly Expression[],
  read: (job: Job, start: number, end: number) => Promise<Plan>,
): Promise<Plan> {
  const inputs: Plan[] = [];
  let output: readonly Attribute[] = [];
  let kept: readonly Attribute[] = [];
  for (const { start, end } of runs) {
    const runJob = new Job(job.engine, job.options);
    try {
      const rows = await read(runJob, start, end);
      output = rows.output;
      // A column that is not needed is a constant NULL, and not worth storing.
      kept =
        rows.kind === 'project'
          ? rows.items
              .filter(({ expression }) => expression.kind !== 'literal')
              .map(({ attribute }) => attribute)
          : output;
      const testable = conditions
        .flatMap(conjunctsOf)
        .filter(
          (term) =>
            isRowFunction(term) &&
            attributesIn(term).every((each) => kept.includes(each) && each !== fileIndex),
        );
      const items = kept.map((attribute) =>
        attribute === fileIndex
          ? named('file', call('+', column(fileIndex), intLiteral(start)))
          : passThrough(attribute),
      );
      inputs.push((await job.store(project(filter(rows, allOf(testable)), items))).plan());
    } finally {
      await runJob.close();
    }
  }
  const all: Plan = { kind: 'setOperation', operator: 'union', all: true, inputs, output: kept };
  return project(
    all,
    output.map((attribute) =>
      kept.includes(attribute)
        ? passThrough(attribute)
        : { attribute, expression: literal(null, attribute.type) },
    ),
  );
}
