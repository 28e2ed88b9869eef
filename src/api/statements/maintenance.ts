import type { MaintenanceStatement } from '../../sql/statements/maintenance.js';
import type { Handlers } from '../outcome.js';

export const MAINTENANCE_HANDLERS: Handlers<MaintenanceStatement> = {};
