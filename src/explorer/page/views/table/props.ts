import type { TableOverview } from '../../../../api/served/shapes.js';

export interface TabProps {
  readonly table: string[];
  /** Absent for the latest. */
  readonly version?: number;
  readonly overview: TableOverview;
}
