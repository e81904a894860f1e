// The parts of sqlparser's tree that the reader looks at. A Rust enum comes as an object whose one key is its variant.

export interface Ident {
  value: string;
}
export type ObjectName = { Identifier: Ident }[];
/** terms.ts takes it apart. */
export type Expr = object;

export interface Alias {
  name: Ident;
  columns: { name: Ident }[];
}

export interface Query {
  with?: { recursive: boolean; cte_tables: { alias: Alias; query: Query }[] };
  body: SetExpr;
  order_by?: object;
  limit_clause?: { LimitOffset?: { limit?: Expr } };
  pipe_operators: PipeOperator[];
}

export interface PipeOperator {
  Where?: { expr: Expr };
  Select?: { exprs: SelectItem[] };
  Extend?: { exprs: SelectItem[] };
  OrderBy?: object;
  Limit?: object;
}

export interface SetExpr {
  Select?: Select;
  Query?: Query;
  SetOperation?: { left: SetExpr; op: string; right: SetExpr };
  Values?: { rows: { content: Expr[] }[] };
}

export interface Select {
  projection: SelectItem[];
  into?: object;
  from: TableWithJoins[];
  lateral_views: { lateral_view: Expr; lateral_view_name: ObjectName; lateral_col_alias: Ident[]; outer: boolean }[];
  selection?: Expr;
  group_by: object;
  having?: Expr;
  qualify?: Expr;
  named_window: [name: Ident, window: object][];
  cluster_by: object[];
  distribute_by: object[];
  sort_by: object[];
}

export interface StarOptions {
  opt_except?: { first_element: Ident; additional_elements: Ident[] };
  opt_replace?: object;
  opt_rename?: object;
}

export interface SelectItem {
  UnnamedExpr?: Expr;
  ExprWithAlias?: { expr: Expr; alias: Ident };
  ExprWithAliases?: { expr: Expr; aliases: Ident[] };
  Wildcard?: StarOptions;
  QualifiedWildcard?: [{ ObjectName?: ObjectName }, StarOptions];
}

export interface TableWithJoins {
  relation: TableFactor;
  joins: { relation: TableFactor; join_operator: Record<string, string | { On?: Expr; Using?: ObjectName[] }> }[];
}

export interface TableFactor {
  Table?: { name: ObjectName; alias?: Alias; args?: { args: object[] }; version?: object; sample?: object };
  Function?: { name: ObjectName; alias?: Alias; args: object[] };
  Derived?: { subquery: Query; alias?: Alias; sample?: object };
  NestedJoin?: { table_with_joins: TableWithJoins; alias?: Alias };
  Pivot?: { table: TableFactor; alias?: Alias };
  Unpivot?: { table: TableFactor; alias?: Alias };
}

export const partsOf = (name: ObjectName): string[] => name.map((part) => part.Identifier.value);
export const lower = ({ value }: Ident): string => value.toLowerCase();
