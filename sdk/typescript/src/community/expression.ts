// Match expressions: the data by which rooms and users are searched.

type Value = null | boolean | number | string | readonly Value[] | { readonly [key: string]: Value };

export type Expression<Field extends string> =
  | readonly [Field, "==" | "!=" | "contains", Value]
  | readonly [Field, "<" | "<=" | ">" | ">=", number | string]
  | readonly [Field, "in", readonly Value[]]
  | readonly [Field, "starts_with" | "ends_with", string]
  | readonly [Field, "exists"]
  | readonly ["and" | "or", ...Expression<Field>[]]
  | readonly ["not", Expression<Field>];

export type RoomExpression = Expression<
  | "id"
  | "name"
  | "title"
  | "type"
  | "group"
  | "owner"
  | "users"
  | "max_users"
  | "free_seats"
  | "spectators"
  | "locked"
  | "has_password"
  | `vars.${string}`
>;

export type UserExpression = Expression<"id" | "name" | "role" | `profile.${string}`>;
