import { onTestFinished } from 'vitest';
import { CONFLICT_RULES } from '../../src/log/conflicts.js';

/** Has conflict rules find nothing, until the current test ends. */
export function breakRules(...codes) {
  for (const code of codes) {
    const rule = CONFLICT_RULES.get(code);
    CONFLICT_RULES.set(code, () => undefined);
    onTestFinished(() => void CONFLICT_RULES.set(code, rule));
  }
}
