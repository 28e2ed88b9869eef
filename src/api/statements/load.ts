import type { LoadStatement } from '../../sql/statements/load.js';
import type { Handlers } from '../outcome.js';

export const LOAD_HANDLERS: Handlers<LoadStatement> = {};
