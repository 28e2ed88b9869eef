// Open-source Spark has `:` only on variants, so its use on strings has no recorded answers.
import { expect, test } from 'vitest';
import { scratchLake } from '../support/lake.js';

const DOCUMENT =
  '{"Owner":"amy","n":null,"price":12345678901234567890.125,"items":[{"id":1},{"id":2},{}],"zip code":"94025"}';

test.each([
  ['raw:Owner', 'amy'],
  ['raw:OWNER', 'amy'],
  ["raw:['OWNER']", null],
  ["raw:['zip code']", '94025'],
  ['raw:n', null],
  ['raw:missing.deeper', null],
  ['raw:items[1]', '{"id":2}'],
  ['raw:items[1].id::int', 2],
  ['raw:items[*].id', '[1,2,null]'],
  ['raw:price::decimal(38,3)', '12345678901234567890.125'],
])('%s on a JSON string', async (path, expected) => {
  const { values } = await scratchLake();
  expect(
    await values(`SELECT ${path} FROM VALUES (:text), ('{bad') AS t(raw)`, { text: DOCUMENT }),
  ).toEqual([[expected], [null]]);
});
