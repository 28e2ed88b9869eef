// Records Spark's answers to the cases of the named families, and lists where Silt differs.
import { parseArgs } from 'node:util';
import startPeers from '../interop/support/global-setup.js';
import { ask, onSilt, onSpark } from './support/ask.js';
import { familyNames, readCases } from './support/cases.js';
import { readAnswers, replay, writeAnswers } from './support/recordings.js';

const { values, positionals } = parseArgs({
  options: { all: { type: 'boolean' } },
  allowPositionals: true,
});
const stopPeers = await startPeers();
for (const family of positionals.length > 0 ? positionals : familyNames()) {
  const [cases, recorded] = [readCases(family), readAnswers(family)];
  const isRecorded = ({ key, marks }) => {
    const answer = recorded.get(key);
    return answer && (answer.error || answer.names || marks.includes('unnamed'));
  };
  const fresh = await ask(
    onSpark,
    cases.filter((given) => values.all || !isRecorded(given)),
  );
  writeAnswers(family, cases, new Map([...recorded, ...fresh]));
  const found = await replay(onSilt, family);
  console.log([...found, `${family}: ${found.length} of ${cases.length} cases differ`].join('\n'));
  if (found.length > 0) process.exitCode = 1;
}
await stopPeers?.();
