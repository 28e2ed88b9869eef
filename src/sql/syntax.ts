import type { DataType } from '../protocol/types.js';

/** Decimals are digits as text; dates and timestamps are casts of text; intervals are counts. */
export type LiteralValue = null | boolean | number | bigint | string | Uint8Array;

/** Every node knows its offset in the script, for error messages. */
interface Located {
  readonly at: number;
}

export interface CallSyntax extends Located {
  readonly kind: 'call';
  /** In lower case. Operators are calls too, such as `+` and `and`. */
  readonly name: string;
  readonly args: readonly ExpressionSyntax[];
  readonly distinct?: boolean;
  readonly ignoreNulls?: boolean;
  readonly filter?: ExpressionSyntax;
  readonly withinGroup?: readonly SortSyntax[];
  readonly over?: WindowSyntax;
  /** Set for `(a, b)`, which is a call of `struct`. */
  readonly isTuple?: boolean;
  /** The name as a column, where that is not the call's text. */
  readonly label?: string;
}

export interface NameSyntax extends Located {
  readonly kind: 'name';
  readonly parts: readonly string[];
}

export interface StarSyntax extends Located {
  readonly kind: 'star';
  readonly qualifier: readonly string[];
  readonly except: readonly NameSyntax[];
}

export interface LambdaSyntax extends Located {
  readonly kind: 'lambda';
  readonly parameters: readonly string[];
  readonly body: ExpressionSyntax;
}

export type ExpressionSyntax =
  | CallSyntax
  | NameSyntax
  | StarSyntax
  | LambdaSyntax
  | (Located &
      (
        | { readonly kind: 'literal'; readonly value: LiteralValue; readonly type: DataType }
        | {
            readonly kind: 'cast';
            readonly operand: ExpressionSyntax;
            readonly type: DataType;
            readonly mode: 'ansi' | 'try' | 'literal';
          }
        | { readonly kind: 'member'; readonly operand: ExpressionSyntax; readonly name: string }
        | {
            readonly kind: 'subscript';
            readonly operand: ExpressionSyntax;
            readonly index: ExpressionSyntax;
          }
        | { readonly kind: 'named'; readonly operand: ExpressionSyntax; readonly name: string }
        /** A generator with a name for each of its columns. */
        | {
            readonly kind: 'multiNamed';
            readonly operand: ExpressionSyntax;
            readonly names: readonly string[];
          }
        /** A body that mentions one value many times, each as a `subject` node, as `CASE x WHEN` does. */
        | {
            readonly kind: 'about';
            readonly subject: ExpressionSyntax;
            readonly body: ExpressionSyntax;
          }
        | { readonly kind: 'subject' }
        | {
            readonly kind: 'subquery';
            readonly use: 'scalar' | 'exists' | 'in';
            readonly query: QuerySyntax;
            readonly operands: readonly ExpressionSyntax[];
          }
      ));

export interface SortSyntax {
  readonly expression: ExpressionSyntax;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export interface FrameBound<E> {
  readonly direction: 'preceding' | 'current' | 'following';
  /** Absent when unbounded. */
  readonly offset?: E;
}

export interface Frame<E> {
  readonly unit: 'rows' | 'range';
  readonly start: FrameBound<E>;
  readonly end: FrameBound<E>;
}

export interface WindowSyntax {
  /** A window of the query's WINDOW clause. */
  readonly name?: string;
  readonly partitionBy: readonly ExpressionSyntax[];
  readonly orderBy: readonly SortSyntax[];
  readonly frame?: Frame<ExpressionSyntax>;
}

export type TimeTravelSyntax =
  { readonly version: number } | { readonly timestamp: ExpressionSyntax };

/** A catalog name of up to three parts, or a format and a path such as delta.`/data/t`. */
export interface TableName extends Located {
  readonly parts: readonly string[];
}

export interface TableSyntax extends TableName {
  readonly kind: 'table';
  readonly asOf?: TimeTravelSyntax;
}

export interface TableFunctionSyntax extends Located {
  readonly kind: 'tableFunction';
  readonly name: string;
  readonly args: readonly ExpressionSyntax[];
  /** Arguments written as `name => value`. */
  readonly options: readonly (readonly [string, ExpressionSyntax])[];
}

export type JoinType = 'inner' | 'left' | 'right' | 'full' | 'semi' | 'anti';

export interface JoinSyntax extends Located {
  readonly kind: 'join';
  readonly type: JoinType;
  readonly left: RelationSyntax;
  readonly right: RelationSyntax;
  readonly lateral: boolean;
  readonly on?: ExpressionSyntax;
  readonly using?: readonly string[] | 'natural';
}

export interface AliasSyntax extends Located {
  readonly kind: 'alias';
  readonly relation: RelationSyntax;
  readonly name: string;
  readonly columns?: readonly string[];
}

export interface LateralViewSyntax extends Located {
  readonly kind: 'lateralView';
  readonly relation: RelationSyntax;
  readonly generator: ExpressionSyntax;
  readonly outer: boolean;
  readonly name?: string;
  readonly columns?: readonly string[];
}

export interface PivotSyntax extends Located {
  readonly kind: 'pivot';
  readonly relation: RelationSyntax;
  readonly aggregates: readonly ExpressionSyntax[];
  readonly columns: readonly NameSyntax[];
  readonly values: readonly ExpressionSyntax[];
}

export interface UnpivotSyntax extends Located {
  readonly kind: 'unpivot';
  readonly relation: RelationSyntax;
  readonly includeNulls: boolean;
  readonly valueNames: readonly string[];
  readonly labelName: string;
  readonly groups: readonly { readonly columns: readonly NameSyntax[]; readonly label?: string }[];
}

export interface SampleSyntax extends Located {
  readonly kind: 'sample';
  readonly relation: RelationSyntax;
  readonly size: { readonly rows: ExpressionSyntax } | { readonly fraction: number };
  readonly seed?: number;
}

/** The steps after `|>` that keep the table names of their input. */
export interface PipeSyntax extends Located {
  readonly kind: 'pipe';
  readonly relation: RelationSyntax;
  readonly step:
    | { readonly where: ExpressionSyntax }
    | { readonly extend: readonly ExpressionSyntax[] }
    | { readonly set: string; readonly value: ExpressionSyntax }
    | { readonly drop: readonly NameSyntax[] };
}

export type RelationSyntax =
  | PipeSyntax
  | TableSyntax
  | TableFunctionSyntax
  | JoinSyntax
  | AliasSyntax
  | LateralViewSyntax
  | PivotSyntax
  | UnpivotSyntax
  | SampleSyntax
  | { readonly kind: 'derived'; readonly query: QuerySyntax };

export interface GroupBySyntax {
  readonly keys: readonly ExpressionSyntax[] | 'all';
  /** For GROUPING SETS, ROLLUP and CUBE: each set, as positions in `keys`. */
  readonly sets?: readonly (readonly number[])[];
}

export interface SelectSyntax extends Located {
  readonly kind: 'select';
  readonly distinct: boolean;
  readonly items: readonly ExpressionSyntax[];
  readonly from?: RelationSyntax;
  readonly where?: ExpressionSyntax;
  readonly groupBy?: GroupBySyntax;
  readonly having?: ExpressionSyntax;
  readonly windows: readonly (readonly [string, WindowSyntax])[];
  readonly qualify?: ExpressionSyntax;
}

export interface ValuesSyntax extends Located {
  readonly kind: 'values';
  readonly rows: readonly (readonly ExpressionSyntax[])[];
}

export interface SetOperationSyntax extends Located {
  readonly kind: 'setOperation';
  readonly operator: 'union' | 'intersect' | 'except';
  readonly all: boolean;
  /** Combined from left to right. */
  readonly operands: readonly QuerySyntax[];
}

export interface CommonTableSyntax extends Located {
  readonly name: string;
  readonly columns?: readonly string[];
  readonly query: QuerySyntax;
  /** Set under WITH RECURSIVE, where the query may read itself. */
  readonly maxRecursionLevel?: number;
}

export interface WithSyntax {
  readonly kind: 'with';
  readonly tables: readonly CommonTableSyntax[];
  readonly body: QuerySyntax;
}

export interface OrderedSyntax {
  readonly kind: 'ordered';
  readonly body: QuerySyntax;
  readonly orderBy: readonly SortSyntax[];
  readonly limit?: ExpressionSyntax;
  readonly offset?: ExpressionSyntax;
}

export type QuerySyntax =
  SelectSyntax | ValuesSyntax | SetOperationSyntax | WithSyntax | OrderedSyntax;

export function callSyntax(
  name: string,
  args: readonly ExpressionSyntax[],
  at: number,
): CallSyntax {
  return { kind: 'call', name, args, at };
}

export function selectAllFrom(from: RelationSyntax, at: number): SelectSyntax {
  return {
    kind: 'select',
    distinct: false,
    items: [{ kind: 'star', qualifier: [], except: [], at }],
    from,
    windows: [],
    at,
  };
}
