import { describe, describeKeys } from './describe.js';
import type { Attribute, Expression } from './expression.js';
import { expressionsOf, inputsOf, subqueriesIn } from './plan.js';
import type { Join, NamedExpression, Plan, Scan } from './plan.js';

/** One step of a plan as EXPLAIN shows it. */
export interface PlanStep {
  readonly name: string;
  readonly summary: string;
  readonly details?: Readonly<Record<string, string>>;
  readonly children: readonly PlanStep[];
}

type Label = Omit<PlanStep, 'children'>;

const MAX_TEXT_LENGTH = 2000;
const JOIN_NAMES: Record<Join['type'], string> = {
  inner: 'Inner',
  left: 'LeftOuter',
  right: 'RightOuter',
  full: 'FullOuter',
  semi: 'LeftSemi',
  anti: 'LeftAnti',
};

function shortened(text: string): string {
  return text.length > MAX_TEXT_LENGTH
    ? `${text.slice(0, MAX_TEXT_LENGTH).toWellFormed()}...`
    : text;
}

export function capitalized(word: string): string {
  return word[0]!.toUpperCase() + word.slice(1);
}

export function listed(items: readonly string[]): string {
  return `[${shortened(items.join(', '))}]`;
}

export function namesOf(attributes: readonly Attribute[]): string {
  return listed(attributes.map(({ name }) => name));
}

function itemsOf(items: readonly NamedExpression[]): string {
  return listed(
    items.map(({ attribute: { name }, expression }) =>
      describe(expression) === name ? name : `${describe(expression)} AS ${name}`,
    ),
  );
}

function labelOf(plan: Exclude<Plan, Scan>): Label {
  const label = (name: string, ...parts: (string | Expression | undefined)[]): Label => ({
    name,
    summary: parts
      .flatMap((part) => (typeof part === 'object' ? shortened(describe(part)) : (part ?? [])))
      .join(', '),
  });
  switch (plan.kind) {
    case 'native':
    case 'values':
      return label('LocalRelation', namesOf(plan.output));
    case 'project':
      return label('Project', itemsOf(plan.items));
    case 'aggregate':
      return label('Aggregate', itemsOf(plan.keys), itemsOf(plan.aggregates));
    case 'sort':
      return label('Sort', listed([describeKeys(plan.keys)]));
    case 'limit':
      return label('Limit', plan.count ?? 'ALL', plan.offset && `offset ${describe(plan.offset)}`);
    case 'join':
      return label(plan.lateral ? 'LateralJoin' : 'Join', JOIN_NAMES[plan.type], plan.condition);
    case 'setOperation':
      return label(capitalized(plan.operator), plan.all ? 'All' : 'Distinct');
    case 'with':
      return label('WithCTE', listed(plan.tables.map(({ name }) => name)));
    case 'commonTable':
      return label('CTERelationRef', plan.table.name, namesOf(plan.output));
    default:
      return label(capitalized(plan.kind), ...expressionsOf(plan));
  }
}

function passesThrough(plan: Plan): plan is Extract<Plan, { kind: 'project' }> {
  if (plan.kind !== 'project' || plan.items.length !== plan.input.output.length) return false;
  return plan.items.every(
    ({ attribute, expression }, index) =>
      expression.kind === 'column' &&
      expression.attribute === plan.input.output[index] &&
      expression.attribute.name === attribute.name,
  );
}

export function stepsOf(plan: Plan, scanLabel: (scan: Scan) => Label): PlanStep {
  if (passesThrough(plan)) return stepsOf(plan.input, scanLabel);
  const subqueries = expressionsOf(plan)
    .flatMap(subqueriesIn)
    .map((each) => ({ name: 'Subquery', summary: '', children: [stepsOf(each, scanLabel)] }));
  return {
    ...(plan.kind === 'scan' ? scanLabel(plan) : labelOf(plan)),
    children: [...subqueries, ...inputsOf(plan).map((input) => stepsOf(input, scanLabel))],
  };
}

function drawn(root: PlanStep, linesOf: (step: PlanStep) => string[]): string {
  const lines: string[] = [];
  const draw = (step: PlanStep, branch: string, indent: string): void => {
    linesOf(step).forEach((line, index) =>
      lines.push(index === 0 ? branch + line : `${indent}   ${line}`),
    );
    step.children.forEach((child, index) => {
      const isLast = index === step.children.length - 1;
      draw(child, indent + (isLast ? '+- ' : ':- '), indent + (isLast ? '   ' : ':  '));
    });
  };
  draw(root, '', '');
  return lines.join('\n');
}

function detailLines({ details = {} }: PlanStep): string[] {
  return Object.entries(details).map(([name, text]) => `${name}: ${text}`);
}

export function treeText(root: PlanStep): string {
  return drawn(root, (step) => [`${step.name} ${step.summary}`.trimEnd(), ...detailLines(step)]);
}

/** An outline with numbered steps, then each step's details. */
export function formattedText(root: PlanStep): string {
  const bottomUp = (step: PlanStep): PlanStep[] => [...step.children.flatMap(bottomUp), step];
  const numbers = new Map(bottomUp(root).map((step, index) => [step, index + 1]));
  const sections = Array.from(numbers, ([step, number]) =>
    [
      `(${number}) ${step.name}`,
      ...(step.summary ? [`Arguments: ${step.summary}`] : []),
      ...detailLines(step),
    ].join('\n'),
  );
  return [drawn(root, (step) => [`${step.name} (${numbers.get(step)})`]), ...sections].join('\n\n');
}
