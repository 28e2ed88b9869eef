import { isWellCased } from '../engine/emit/time-zone.js';
import { SiltError } from '../errors.js';
import { TIME_ZONE_SETTING } from '../sql/statements/catalog.js';

/** Spark settings that change answers, with the one value that Silt implements. */
const FIXED_SETTINGS: ReadonlyMap<string, string> = new Map([
  ['spark.sql.ansi.enabled', 'true'],
  ['ansi_mode', 'true'],
  ['spark.sql.casesensitive', 'false'],
  ['spark.sql.storeassignmentpolicy', 'ansi'],
  ['spark.sql.timestamptype', 'timestamp_ltz'],
  ['spark.sql.mapkeydeduppolicy', 'exception'],
  ['spark.sql.ansi.doublequotedidentifiers', 'false'],
  ['spark.sql.parser.escapedstringliterals', 'false'],
  ['spark.sql.decimaloperations.allowprecisionloss', 'true'],
  ['spark.sql.legacy.timeparserpolicy', 'corrected'],
]);

function isRegion(zone: string): boolean {
  try {
    Intl.DateTimeFormat('en', { timeZone: zone });
    return isWellCased(zone);
  } catch {
    return false;
  }
}

function checkedTimeZone(zone: string): string {
  if (/^(UTC|GMT|Z|[+-]00:?00)$/i.test(zone)) return 'UTC';
  if (/^[+-](0\d|1[0-7]):[0-5]\d$/.test(zone) || isRegion(zone)) return zone;
  throw new SiltError(
    'INVALID_TIMEZONE',
    `'${zone}' is not a time zone. Use a region such as 'Europe/Paris', with its capitals, or an offset such as '+02:00'.`,
  );
}

/** The name under which a setting is kept. */
export function settingName(key: string): string {
  const isTimeZone = ['timezone', TIME_ZONE_SETTING.toLowerCase()].includes(key.toLowerCase());
  return isTimeZone ? TIME_ZONE_SETTING : key;
}

/** Refuses a value that Silt would have to ignore. */
export function checkedValue(name: string, value: string): string {
  if (name === TIME_ZONE_SETTING) return checkedTimeZone(value);
  const key = name.toLowerCase();
  const fixed =
    FIXED_SETTINGS.get(key) ?? (key.startsWith('spark.sql.legacy.') ? 'false' : undefined);
  if (fixed === undefined || value.toLowerCase() === fixed) return value;
  throw new SiltError(
    'UNSUPPORTED_FEATURE.SET_PROPERTY',
    `Silt runs only with ${name} = ${fixed}, not ${value}.`,
  );
}

/** Spark would paste a setting's value into the text, so leaving the marker would change the answer. */
export function assertNoVariables(statement: string, settings: ReadonlyMap<string, string>): void {
  if (settings.size === 0) return;
  for (const [marker, name] of statement.matchAll(/\$\{(?:\w+:)?([\w.]+)\}/g)) {
    if (!settings.has(name!) && !settings.has(marker.slice(2, -1))) continue;
    throw new SiltError(
      'UNSUPPORTED_FEATURE.VARIABLE_SUBSTITUTION',
      `Silt does not substitute ${marker}. Pass the value as a parameter, such as :name.`,
    );
  }
}
