import type { TableFunction } from './file-relations.js';

export const CHANGE_FUNCTIONS: Readonly<Record<string, TableFunction>> = {};
