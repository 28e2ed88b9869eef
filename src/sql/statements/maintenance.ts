import type { Parser } from '../parser/parser.js';

export type MaintenanceStatement = never;

export function parseMaintenanceStatement(_parser: Parser): MaintenanceStatement | undefined {
  return undefined;
}
