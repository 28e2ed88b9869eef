const UNKNOWN = '—';
const BYTE_UNITS = ['B', 'KB', 'MB', 'GB', 'TB', 'PB'];
const COUNT = new Intl.NumberFormat('en');
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const TIME = new Intl.DateTimeFormat(undefined, {
  dateStyle: 'medium',
  timeStyle: 'medium',
  hourCycle: 'h23',
});

type Figure = number | null | undefined;

export const count = (value: Figure): string => (value == null ? UNKNOWN : COUNT.format(value));
export const compact = (value: Figure): string => (value == null ? UNKNOWN : COMPACT.format(value));
export const time = (value: Figure | string): string =>
  value == null ? UNKNOWN : TIME.format(new Date(value));
export const plural = (value: number, noun: string): string =>
  `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

export function bytes(value: Figure): string {
  if (value == null) return UNKNOWN;
  const unit = Math.min(Math.floor(Math.log2(Math.max(value, 1)) / 10), BYTE_UNITS.length - 1);
  const scaled = value / 1024 ** unit;
  return `${Number(scaled.toFixed(scaled < 100 ? 1 : 0))} ${BYTE_UNITS[unit]}`;
}

/** A name from the log, such as `numOutputRows`, in words. */
export function words(name: string): string {
  return name
    .replace(/^num(Of)?(?=[A-Z])/, '')
    .replace(/(?<=[a-z\d])(?=[A-Z])/g, ' ')
    .toLowerCase();
}

export function metric(name: string, text: string | null): string {
  if (!/^\d+$/.test(text ?? '')) return text ?? UNKNOWN;
  return /bytes|size/i.test(name) ? bytes(Number(text)) : count(Number(text));
}

export const isNumericType = (type: string): boolean =>
  /^(tinyint|smallint|int|bigint|float|double|decimal)\b/.test(type);
