/** The regions whose abbreviations are known, each with its standard offset in hours. The first name is the standard one. */
export const NAMED_ZONES: readonly { region: string; hours: number; names: readonly string[] }[] = [
  { region: 'America/New_York', hours: -5, names: ['EST', 'EDT'] },
  { region: 'America/Chicago', hours: -6, names: ['CST', 'CDT'] },
  { region: 'America/Denver', hours: -7, names: ['MST', 'MDT'] },
  { region: 'America/Los_Angeles', hours: -8, names: ['PST', 'PDT'] },
  { region: 'Europe/Paris', hours: 1, names: ['CET', 'CEST'] },
  { region: 'Asia/Tokyo', hours: 9, names: ['JST'] },
];
