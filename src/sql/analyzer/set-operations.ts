import { SiltError } from '../../errors.js';
import { childTypes, containsType, isNested, sameType, typeName } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { castTo, widerType } from '../coercion.js';
import { column, newAttribute } from '../expression.js';
import type { Attribute } from '../expression.js';
import { named, project } from '../plan.js';
import type { Plan } from '../plan.js';
import type { SetOperationSyntax } from '../syntax.js';

/** Casts a plan's columns, by position. */
export function withTypes(plan: Plan, wanted: readonly { readonly type: DataType }[]): Plan {
  if (plan.output.every(({ type }, index) => sameType(type, wanted[index]!.type))) return plan;
  return project(
    plan,
    plan.output.map((attribute, index) =>
      named(attribute.name, castTo(column(attribute), wanted[index]!.type)),
    ),
  );
}

function sameButForNames(left: DataType, right: DataType): boolean {
  if (!isNested(left)) return sameType(left, right);
  const [ours, theirs] = [childTypes(left), childTypes(right)];
  return (
    left.kind === right.kind &&
    ours.length === theirs.length &&
    ours.every((type, index) => sameButForNames(type, theirs[index]!))
  );
}

/** Rows can be told apart only if every column can be compared. */
export function checkComparable(columns: readonly Attribute[], operation: string): void {
  for (const kind of ['map', 'variant'] as const) {
    const found = columns.find(({ type }) => containsType(type, (part) => part.kind === kind));
    if (found)
      throw new SiltError(
        `UNSUPPORTED_FEATURE.SET_OPERATION_ON_${kind === 'map' ? 'MAP' : 'VARIANT'}_TYPE` as const,
        `${operation} cannot compare ${found.name}, which is ${typeName(found.type)}.`,
      );
  }
}

export function checkSameWidth(plans: readonly Plan[], operation: string): void {
  const width = plans[0]!.output.length;
  const odd = plans.find(({ output }) => output.length !== width);
  if (odd)
    throw new SiltError(
      'NUM_COLUMNS_MISMATCH',
      `${operation} joins queries of ${width} and ${odd.output.length} columns.`,
    );
}

export function setOperation(
  { operator, all }: Pick<SetOperationSyntax, 'operator' | 'all'>,
  operands: readonly Plan[],
): Plan {
  if (operands.length === 1) return operands[0]!;
  const operation = operator.toUpperCase();
  checkSameWidth(operands, operation);
  const output = operands[0]!.output.map(({ name }, index) => {
    const type = operands
      .map((operand) => operand.output[index]!.type)
      .reduce((left, right) => {
        const wider = widerType(left, right) ?? (sameButForNames(left, right) ? left : undefined);
        if (wider) return wider;
        throw new SiltError(
          'INCOMPATIBLE_COLUMN_TYPE',
          `Column ${index + 1} of ${operation} mixes ${typeName(left)} and ${typeName(right)}. Cast them to one type.`,
        );
      });
    return newAttribute(name, type);
  });
  if (operator !== 'union' || !all) checkComparable(output, operation);
  return {
    kind: 'setOperation',
    operator,
    all,
    inputs: operands.map((operand) => withTypes(operand, output)),
    output,
  };
}
