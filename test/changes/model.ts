// Random histories of a table: each step is a statement, with what it does to a plain list of rows.

export const FEATURES = {
  vectors: "'delta.enableDeletionVectors' = 'true'",
  feed: "'delta.enableChangeDataFeed' = 'true'",
  tracking: "'delta.enableRowTracking' = 'true'",
  mapping: "'delta.columnMapping.mode' = 'name'",
  timestamps: "'delta.enableInCommitTimestamps' = 'true'",
};

const PARTS = ['a b', 'x/y', '%20', null];
const text = (value) =>
  value === null ? 'NULL' : typeof value === 'string' ? `'${value}'` : String(value);
const plus = (left, right) => (left === null || right === null ? null : left + right);

function generator(seed) {
  let state = seed * 7919 + 1;
  return (bound) => {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

/**
 * A row is `{ id, p, n, s: { a, b } | null, extra }`, with `born`, which lasts through updates, and
 * `changed`, the step that last wrote it. `extra` is a column that comes, is renamed, and goes.
 */
export class History {
  rows = [];
  extra = undefined;
  /** One state for each step so far, the creation included. */
  states = [{ rows: [], extra: undefined }];
  private births = 0;
  /** The last step that is sure to have made a version. Only those before it can be restored. */
  private lastWrite = 0;
  private nextId = 0;
  private readonly below;
  readonly features;
  readonly partitioned;

  /** The seed's low bits choose the features, so that consecutive seeds cover their combinations. */
  constructor(
    seed,
    readonly table,
  ) {
    this.below = generator(seed);
    this.partitioned = seed % 3 === 0;
    this.features = Object.keys(FEATURES).filter((_, bit) =>
      bit < 3 ? (seed >> bit) & 1 : this.below(2),
    );
  }

  get creation() {
    const properties = [
      "'delta.checkpointInterval' = '4'",
      ...this.features.map((name) => FEATURES[name]),
    ];
    return `CREATE TABLE ${this.table} (id INT, p STRING, n INT, s STRUCT<a: INT, b: STRING>) USING DELTA ${this.partitioned ? 'PARTITIONED BY (p)' : ''} TBLPROPERTIES (${properties})`;
  }

  /** The flat columns by which a state is compared. */
  static selection({ extra }) {
    return `id, p, n, s IS NULL AS none, s.a, s.b, ${extra ?? 'NULL'} AS extra`;
  }

  static flat({ id, p, n, s, extra }) {
    return [id, p, n, s === null, s?.a ?? null, s?.b ?? null, extra];
  }

  /** The next statement, and for row-level ones, exactly the changes that it makes. */
  step(versionOfStep) {
    const verbs = [
      'insert',
      'update',
      'update',
      'delete',
      'merge',
      'merge',
      'merge',
      'overwrite',
      'optimize',
      'restore',
      'alter',
    ];
    const verb = this.rows.length < 6 ? 'insert' : this.pick(verbs);
    const step = this[verb](versionOfStep);
    if (step.changes?.length) this.lastWrite = this.states.length;
    this.states.push({ rows: this.rows, extra: this.extra });
    return step;
  }

  private pick(choices) {
    return choices[this.below(choices.length)];
  }

  private number() {
    return this.below(5) === 0 ? null : this.below(10);
  }

  private values(id) {
    return {
      id,
      p: this.pick(PARTS),
      n: this.number(),
      s: this.below(5) ? { a: this.number(), b: `b${id}` } : null,
      extra: this.extra ? this.number() : null,
    };
  }

  private born(values) {
    return { ...values, born: this.births++, changed: this.states.length };
  }

  private fresh(count) {
    return Array.from({ length: count }, () => this.values(this.nextId++));
  }

  private query(rows) {
    const tuples = rows.map(
      ({ id, p, n, s, extra }) => `(${[id, p, n, s !== null, s?.a ?? null, extra].map(text)})`,
    );
    const struct = "CASE WHEN has THEN named_struct('a', CAST(a AS INT), 'b', concat('b', id)) END";
    return `SELECT id, CAST(p AS STRING) AS p, CAST(n AS INT) AS n, ${struct} AS s${this.extra ? `, CAST(e AS INT) AS ${this.extra}` : ''} FROM VALUES ${tuples} AS v(id, p, n, has, a, e)`;
  }

  private condition() {
    const [bound, part, id] = [this.below(10), this.pick(PARTS), this.pick(this.rows).id];
    return this.pick([
      { sql: `t.n < ${bound}`, holds: ({ n }) => n !== null && n < bound },
      {
        sql: `NOT (t.n = ${bound}) AND t.id % 2 = 0`,
        holds: (row) => row.n !== null && row.n !== bound && row.id % 2 === 0,
      },
      { sql: `t.p <=> ${text(part)}`, holds: ({ p }) => p === part, wholeFiles: this.partitioned },
      { sql: `t.id = ${id}`, holds: (row) => row.id === id },
      {
        sql: `t.s.a > ${bound} OR t.n IS NULL`,
        holds: ({ s, n }) => (s?.a ?? -1) > bound || n === null,
      },
      {
        sql: `t.id IN (${[0, 2, 3, 5, 7, 8].map((offset) => id + offset)})`,
        holds: (row) => [0, 2, 3, 5, 7, 8].includes(row.id - id),
      },
    ]);
  }

  private assignment() {
    const [value, part] = [this.number(), this.pick(PARTS)];
    return this.pick([
      { sql: 'n = t.n + 1', apply: ({ n }) => ({ n: plus(n, 1) }) },
      { sql: `n = ${text(value)}`, apply: () => ({ n: value }) },
      { sql: `p = ${text(part)}, n = t.s.a`, apply: ({ s }) => ({ p: part, n: s?.a ?? null }) },
      { sql: `s = named_struct('a', t.n, 'b', t.p)`, apply: ({ n, p }) => ({ s: { a: n, b: p } }) },
      ...(this.extra ? [{ sql: `${this.extra} = t.id`, apply: ({ id }) => ({ extra: id }) }] : []),
    ]);
  }

  /** Applies `decide`, which gives a row's new values, 'delete' or nothing, and lists the changes. */
  private edit(decide, inserted = []) {
    const changes = inserted.map((row) => ['insert', row]);
    const kept = this.rows.flatMap((row) => {
      const fate = decide(row);
      if (!fate) return [row];
      const updated = fate === 'delete' ? [] : [{ ...row, ...fate, changed: this.states.length }];
      changes.push(
        [fate === 'delete' ? 'delete' : 'update_preimage', row],
        ...updated.map((each) => ['update_postimage', each]),
      );
      return updated;
    });
    this.rows = [...kept, ...inserted.map((values) => this.born(values))];
    return changes;
  }

  /** One large file, in which most conditions find only a few rows. */
  load(count) {
    const rows = Array.from({ length: count }, (_, id) => ({
      id,
      p: id % 9973 ? 'bulk' : 'a b',
      n: id % 40_000,
      s: id % 7 ? { a: -id - 1, b: `b${id}` } : null,
      extra: null,
    }));
    this.nextId = count;
    return {
      sql: `INSERT INTO ${this.table} SELECT id, if(id % 9973 = 0, 'a b', 'bulk'), id % 40000, if(id % 7 = 0, NULL, struct(-id - 1, 'b' || id)) FROM range(${count})`,
      changes: this.edit(() => undefined, rows),
    };
  }

  insert() {
    const rows = this.fresh(4 + this.below(10));
    return {
      sql: `INSERT INTO ${this.table} ${this.query(rows)}`,
      changes: this.edit(() => undefined, rows),
    };
  }

  overwrite() {
    const part = this.pick(PARTS.slice(0, -1));
    const whole = this.below(3) === 0;
    const rows = this.fresh(6).map((row) => (whole ? row : { ...row, p: part }));
    const head = whole
      ? `OVERWRITE ${this.table}`
      : `INTO ${this.table} REPLACE WHERE p = ${text(part)}`;
    return {
      sql: `INSERT ${head} ${this.query(rows)}`,
      changes: this.edit(({ p }) => (whole || p === part) && 'delete', rows),
    };
  }

  update() {
    const [where, set] = [this.condition(), this.assignment()];
    return {
      sql: `UPDATE ${this.table} t SET ${set.sql} WHERE ${where.sql}`,
      changes: this.edit((row) => where.holds(row) && set.apply(row)),
    };
  }

  delete() {
    const where = this.condition();
    return {
      sql: `DELETE FROM ${this.table} t WHERE ${where.sql}`,
      changes: this.edit((row) => where.holds(row) && 'delete'),
    };
  }

  merge() {
    const source = [
      ...this.rows
        .filter(() => this.below(this.rows.length > 1000 ? 10_000 : 3) === 0)
        .map(({ id }) => this.values(id)),
      ...this.fresh(1 + this.below(3)),
    ];
    const change = () => this.pick([this.assignment(), undefined]);
    const clause = (when, where, set) => ({
      sql: `WHEN ${when} AND (${where.sql}) THEN ${set ? `UPDATE SET ${set.sql}` : 'DELETE'}`,
      decide: (row) => where.holds(row) && (set ? set.apply(row) : 'delete'),
    });
    const matched = [
      clause('MATCHED', this.condition(), change()),
      {
        sql: 'WHEN MATCHED AND u.n > 5 THEN UPDATE SET n = u.n + t.n',
        decide: (row, { n }) => n > 5 && { n: plus(n, row.n) },
      },
      { sql: 'WHEN MATCHED THEN UPDATE SET *', decide: (_, values) => values },
    ].filter(() => this.below(2));
    const inserts = [
      {
        sql: 'WHEN NOT MATCHED AND u.n < 4 THEN INSERT (n, id) VALUES (-1, u.id)',
        decide: ({ id, n }) => n !== null && n < 4 && { id, p: null, n: -1, s: null, extra: null },
      },
      { sql: 'WHEN NOT MATCHED THEN INSERT *', decide: (values) => values },
    ].filter(() => matched.length === 0 || this.below(2));
    const alone = this.below(3)
      ? []
      : [clause('NOT MATCHED BY SOURCE', this.condition(), change())];

    const first = (clauses, ...rows) => clauses.map(({ decide }) => decide(...rows)).find(Boolean);
    const byId = new Map(source.map((row) => [row.id, row]));
    const inserted = source
      .filter(({ id }) => !this.rows.some((row) => row.id === id))
      .flatMap((row) => first(inserts, row) ?? []);
    return {
      source: this.query(source),
      sql: `MERGE INTO ${this.table} t USING (${this.query(source)}) u ON t.id = u.id ${[...matched, ...inserts, ...alone].map(({ sql }) => sql).join(' ')}`,
      changes: this.edit(
        (row) => (byId.has(row.id) ? first(matched, row, byId.get(row.id)) : first(alone, row)),
        inserted,
      ),
    };
  }

  optimize() {
    return { sql: `OPTIMIZE ${this.table}${this.below(2) ? ' ZORDER BY (n)' : ''}`, changes: [] };
  }

  restore(versionOfStep) {
    // Going back over a change of columns is left to the tests of RESTORE.
    const since = this.states.findLastIndex(({ extra }) => extra !== this.extra) + 1;
    if (since >= this.lastWrite) return this.insert();
    const step = since + this.below(this.lastWrite - since);
    this.rows = this.states[step].rows;
    return { sql: `RESTORE TABLE ${this.table} TO VERSION AS OF ${versionOfStep(step)}` };
  }

  alter() {
    const [old, name] = [this.extra, `extra${this.states.length}`];
    if (old && !this.features.includes('mapping')) return this.update();
    const drops = old && this.below(2);
    this.extra = drops ? undefined : name;
    if (drops) this.rows = this.rows.map((row) => ({ ...row, extra: null }));
    const change = drops
      ? `DROP COLUMN ${old}`
      : old
        ? `RENAME COLUMN ${old} TO ${name}`
        : `ADD COLUMN ${name} INT`;
    return { sql: `ALTER TABLE ${this.table} ${change}`, changes: [] };
  }
}

/** Rows as text in a fixed order, to compare as multisets. */
export function sorted(rows) {
  return rows
    .map((row) => row.map((value) => (value === null ? 'NULL' : String(value))).join('|'))
    .sort();
}
