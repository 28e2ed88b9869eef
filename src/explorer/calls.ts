import * as v from 'valibot';
import type { RunOptions } from '../api/options.js';
import type { ServedLake } from '../api/served/lake.js';
import type { ServedTable } from '../api/served/table.js';
import { SiltError } from '../errors.js';
import { REQUESTS } from './contract.js';
import type { Answers, Call, RequestOf } from './contract.js';

type Handlers = { readonly [C in Call]: (request: RequestOf<C>) => Promise<Answers[C]> };

function handlersFor(lake: ServedLake, options: RunOptions): Handlers {
  const open = ({ table, version }: { table: string[]; version?: number }): ServedTable =>
    lake.table(table, version, options);
  const { location, writable, onlyTable } = lake;
  return {
    about: async () => ({ location, writable, onlyTable, functionNames: lake.functionNames }),
    children: ({ parent }) => lake.children(parent, options),
    overview: (request) => open(request).overview(),
    statistics: (request) => open(request).statistics(),
    layout: (request) => open(request).layout(),
    reclaimable: (request) => open(request).reclaimable(),
    partitions: (request) => open(request).partitions(request),
    files: (request) => open(request).files(request),
    commits: (request) => open(request).commits(request.limit),
    actions: (request) => open(request).actions(request.version, request),
    growth: (request) => open(request).growth(),
    schemaChanges: ({ table, from, to }) => open({ table, version: to }).schemaChangesSince(from),
    lineage: ({ table }) => lake.lineage(table, options),
    query: ({ sql }) => lake.query(sql, options),
    run: ({ sql, confirmed = false }) => lake.run(sql, confirmed, options),
    plan: ({ sql }) => lake.plan(sql, options),
    download: ({ sql }) => lake.download(sql, options),
  };
}

export function checked<S extends v.GenericSchema>(schema: S, input: unknown): v.InferOutput<S> {
  const { success, output, issues } = v.safeParse(schema, input);
  if (success) return output;
  throw new SiltError(
    'INVALID_REQUEST',
    `${v.getDotPath(issues[0]) ?? 'The request'}: ${issues[0].message}.`,
  );
}

export function answer(
  lake: ServedLake,
  call: Call,
  body: string,
  options: RunOptions,
): Promise<Answers[Call]> {
  const request = checked(REQUESTS[call], checked(v.pipe(v.string(), v.parseJson()), body));
  return handlersFor(lake, options)[call](request as never);
}
