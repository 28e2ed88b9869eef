import { distance } from 'fastest-levenshtein';

/** A sentence that offers the closest names, with a leading space; empty if none is close. */
export function suggestion(name: string, candidates: readonly string[]): string {
  const wanted = name.toLowerCase();
  const close = [...new Set(candidates)]
    .map((candidate) => ({ candidate, edits: distance(wanted, candidate.toLowerCase()) }))
    .filter(({ edits }) => edits <= Math.max(2, name.length / 2))
    .sort((a, b) => a.edits - b.edits)
    .slice(0, 3);
  return close.length > 0
    ? ` Did you mean ${close.map(({ candidate }) => candidate).join(' or ')}?`
    : '';
}
