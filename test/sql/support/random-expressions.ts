import fc from 'fast-check';

/** For each type, its literals, and templates in which `$type` stands for an expression of that type. */
const GRAMMAR = {
  int: {
    literals: ['0', '1', '-1', '2', '7', '-40', '1000', 'CAST(NULL AS INT)'],
    templates: [
      '($int + $int)',
      '($int * $int)',
      '($int - $int)',
      '($int % 3)',
      'abs($int)',
      'length($text)',
      'size($array)',
      'instr($text, $text)',
      'datediff($date, $date)',
      'dayofweek($date)',
      '(hash($text, $int) % 100)',
      'coalesce($int, $int)',
      'if($test, $int, $int)',
      'get($array, $int)',
      'array_max($array)',
      'try_cast($text AS INT)',
      'try_cast($number AS INT)',
      'aggregate($array, 0, (a, x) -> a + nvl(x, $int))',
    ],
  },
  number: {
    literals: [
      '1.5',
      '-0.25',
      '100.00',
      '0.001',
      '2.5D',
      '-1e-4',
      '3L',
      'CAST(NULL AS DECIMAL(5,2))',
    ],
    templates: [
      '($number + $number)',
      '($number * $number)',
      '($number - $int)',
      'try_divide($number, $number)',
      'round($number, 1)',
      'floor($number)',
      'greatest($number, $number)',
      'nullif($number, $int)',
      'CASE WHEN $test THEN $number ELSE $int END',
    ],
  },
  text: {
    literals: ["''", "'a'", "'Ab c'", "' 12 '", "'é😀'", "'a,b,,c'", 'CAST(NULL AS STRING)'],
    templates: [
      'upper($text)',
      'trim($text)',
      'reverse($text)',
      'initcap($text)',
      'concat($text, $text)',
      "concat_ws('-', $text, $text)",
      'substr($text, $int, $int)',
      'left($text, $int)',
      'lpad($text, 5, $text)',
      'replace($text, $text, $text)',
      'CAST($number AS STRING)',
      'CAST($date AS STRING)',
      'CAST($array AS STRING)',
      'array_join($array, $text)',
      "to_json(named_struct('a', $text, 'b', $number))",
    ],
  },
  test: {
    literals: ['true', 'false', 'CAST(NULL AS BOOLEAN)'],
    templates: [
      '($test AND $test)',
      '($test OR $test)',
      '(NOT $test)',
      '($int < $number)',
      '($text <= $text)',
      '($date = $date)',
      '($array < $array)',
      '($int <=> $int)',
      '($int IN ($int, $int))',
      'contains($text, $text)',
      'array_contains($array, $int)',
      'exists($array, x -> x > $int)',
    ],
  },
  date: {
    literals: ["DATE'2024-02-29'", "DATE'1969-12-31'", "DATE'2023-01-31'", 'CAST(NULL AS DATE)'],
    templates: [
      'date_add($date, $int % 999)',
      'add_months($date, $int % 99)',
      'last_day($date)',
      "trunc($date, 'week')",
      'least($date, $date)',
    ],
  },
  array: {
    literals: [
      'array(1, 2, 2)',
      'array(3, NULL)',
      'CAST(array() AS ARRAY<INT>)',
      'CAST(NULL AS ARRAY<INT>)',
    ],
    templates: [
      'array($int, $int)',
      'concat($array, $array)',
      'sort_array($array)',
      'array_distinct($array)',
      'array_except($array, $array)',
      'array_append($array, $int)',
      'slice($array, -2, 3)',
      'transform($array, x -> x + $int)',
      'filter($array, x -> x > $int)',
    ],
  },
};

function expressionOf(type, depth) {
  const { literals, templates } = GRAMMAR[type];
  if (depth === 0) return fc.constantFrom(...literals.flatMap((text) => [text, `‹${text}›`]));
  return fc.constantFrom(...templates).chain((template: string) => {
    const parts = template
      .split(/\$(\w+)/)
      .map((part, index) =>
        index % 2
          ? fc.integer({ min: 0, max: depth - 1 }).chain((less) => expressionOf(part, less))
          : fc.constant(part),
      );
    return fc.tuple(...parts).map((texts) => texts.join(''));
  });
}

/** Well-typed expressions over literals and columns, the same for each seed. */
export function randomExpressions(seed, count): string[] {
  const any = fc.constantFrom(...Object.keys(GRAMMAR)).chain((type) => expressionOf(type, 4));
  return [...new Set<string>(fc.sample(any, { seed, numRuns: count, unbiased: true }))];
}
