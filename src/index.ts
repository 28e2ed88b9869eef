export { Lakehouse } from './api/lakehouse.js';
export { SiltError } from './errors.js';
