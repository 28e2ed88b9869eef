/** In milliseconds, as the log counts time. */
export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;
