/** Engines keep different numbers of digits in a quotient. */
const RELATIVE_TOLERANCE = 1e-4;

const NUMBER = /^-?\d+(\.\d+)?(e[-+]?\d+)?$/i;

function scalarsAgree(ours: string, theirs: string): boolean {
  if (ours === theirs) return true;
  if (!NUMBER.test(ours) || !NUMBER.test(theirs) || !`${ours}${theirs}`.includes('.')) return false;
  return Math.abs(Number(ours) - Number(theirs)) <= Math.abs(Number(ours)) * RELATIVE_TOLERANCE;
}

/** Says where two answers differ, if they do. An answer is a value, or a list of answers. */
function difference(ours: unknown, theirs: unknown, place = 'answer'): string | undefined {
  if (!Array.isArray(ours) || !Array.isArray(theirs)) {
    const [a, b] = [ours, theirs].map((value) =>
      typeof value === 'string' ? value : JSON.stringify(value),
    ) as [string, string];
    return scalarsAgree(a, b) ? undefined : `${place} is ${b}, not ${a}`;
  }
  if (ours.length !== theirs.length)
    return `${place} has ${theirs.length} items, not ${ours.length}`;
  return ours
    .map((item, index) => difference(item, theirs[index], `${place}[${index}]`))
    .find(Boolean);
}

/** Contenders that all found nothing would agree. */
function isEmpty(answer: unknown): boolean {
  return Array.isArray(answer) ? answer.every(isEmpty) : !answer;
}

/** Takes each contender's name and answer, with Silt's first. */
export function assertAgreement(answers: readonly (readonly [string, unknown])[]): void {
  const [, expected] = answers[0]!;
  if (isEmpty(expected)) throw new Error("Silt's answer is empty.");
  for (const [name, answer] of answers) {
    const fault = difference(expected, answer);
    if (fault) throw new Error(`With ${name} the ${fault}.`);
  }
}
