// Reads a table's JSON Schema as the fields of a form.

import { child } from "../value/json";

/** The part of JSON Schema that the server's types produce. */
export interface Schema {
  $ref?: string;
  $defs?: Record<string, Schema>;
  anyOf?: Schema[];
  oneOf?: Schema[];
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  format?: string;
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  writeOnly?: boolean;
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
}

/**
 * A `switch` is a boolean with a default, and `lines` a list of texts. A `table` has keys of its own, and
 * `tables` is many such by name. Whatever fits no other kind is `json`.
 */
export type Kind = "switch" | "choice" | "number" | "text" | "lines" | "json" | "table" | "tables";

export interface SchemaField {
  key: string;
  label: string;
  kind: Kind;
  unit?: string;
  /** What a number with no default means when it is left empty. */
  unset?: string;
  /** All that a list of `lines` can have, if that is fixed. */
  options?: string[];
  /** The heading that it stands under, with its neighbours of the same group. */
  group?: string;
  /** Without references, and without the null of an optional key. */
  schema: Schema;
}

const UNITS: Record<string, string> = {
  ms: "ms",
  seconds: "seconds",
  bytes: "bytes",
  mb: "MiB",
  minutes: "minutes",
  days: "days",
};

function resolve(root: Schema, schema: Schema): Schema {
  const { $ref, anyOf, oneOf, ...own } = schema;
  if ($ref) return resolve(root, { ...root.$defs?.[$ref.split("/").at(-1)!], ...own });
  const options = (anyOf ?? oneOf)?.filter(({ type }) => type !== "null") ?? [];
  if (options.length === 1) return resolve(root, { ...options[0], ...own });
  const constants = options.flatMap((option) => option.enum ?? option.const ?? []);
  return {
    ...own,
    type: [own.type].flat().find((type) => type !== "null"),
    enum: constants.length > 0 ? constants : own.enum?.filter((value) => value !== null),
    default: own.default ?? undefined,
  };
}

function kindOf(root: Schema, schema: Schema): Kind {
  if (schema.enum) return "choice";
  if (schema.type === "boolean") return schema.default === undefined ? "choice" : "switch";
  if (schema.type === "integer" || schema.type === "number") return "number";
  if (schema.type === "string") return "text";
  if (schema.items && resolve(root, schema.items).type === "string") return "lines";
  if (schema.properties) return "table";
  return entryOf(root, schema)?.properties ? "tables" : "json";
}

function entryOf(root: Schema, { additionalProperties: entry }: Schema): Schema | undefined {
  return typeof entry === "object" ? resolve(root, entry) : undefined;
}

/** Of the table at `path`, where any name stands for an entry of `tables`. None if there is no such table. */
export function fieldsOf(root: Schema, path: string[] = []): SchemaField[] {
  const table = path.reduce((table, key) => {
    const named = child(table.properties, key) as Schema | undefined;
    return named ? resolve(root, named) : (entryOf(root, table) ?? {});
  }, root);
  return Object.entries(table.properties ?? {}).map(([key, property]) => {
    const schema = resolve(root, property);
    const words = key.split("_");
    const unit = child(UNITS, words.at(-1)!) as string | undefined;
    const name = words.slice(0, unit && words.length > 1 ? -1 : undefined).join(" ");
    const label = property.title ?? name.charAt(0).toUpperCase() + name.slice(1);
    const options = schema.items && resolve(root, schema.items).enum?.map(String);
    return { key, label, unit, schema, options, kind: kindOf(root, schema) };
  });
}
