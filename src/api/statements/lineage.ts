import { describeLineage } from '../../catalog/lineage.js';
import { arrayOf, INT, LONG, STRING, TIMESTAMP } from '../../protocol/types.js';
import type { LineageStatement } from '../../sql/statements/lineage.js';
import { recordsOutcome } from '../outcome.js';
import type { Handlers } from '../outcome.js';

const LINEAGE_COLUMNS = {
  direction: STRING,
  depth: INT,
  source: STRING,
  sourceType: STRING,
  sourceLocation: STRING,
  sourceVersion: LONG,
  target: STRING,
  targetLocation: STRING,
  targetVersion: LONG,
  operation: STRING,
  timestamp: TIMESTAMP,
  numCommits: LONG,
  numFiles: LONG,
  files: arrayOf(STRING),
};

export const LINEAGE_HANDLERS: Handlers<LineageStatement> = {
  async describeLineage({ job, names }, { table, direction }) {
    const { log } = await names.table(table);
    return recordsOutcome(
      LINEAGE_COLUMNS,
      await describeLineage(job, names.warehouse, log, direction),
    );
  },
};
