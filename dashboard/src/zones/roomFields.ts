// The keys of a room in groups, and what the schema does not say of them.

import { fieldsOf, type Schema, type SchemaField } from "../schema/fields";

const DISTANCE = "world units";

/** A key that is named in none comes first, with no heading. */
const GROUPS: Record<string, Record<string, Partial<SchemaField>>> = {
  Lifetime: { empty_seconds: {}, resume_seconds: {}, persistent: {}, record: {} },
  "Real time": {
    tick_rate: { unit: "a second" },
    flush_ms: {},
    view_radius: { unit: DISTANCE, unset: "No limit" },
    chat_radius: { unit: DISTANCE, unset: "As view radius" },
    user_list: {},
    entity_bytes_per_second: { unit: "bytes/s", unset: "No limit" },
    rewind_ms: {},
  },
  "For the script": { settings: {} },
};

export function roomFieldsOf(schema: Schema, path: string[]): SchemaField[] {
  const fields = fieldsOf(schema, path);
  const grouped = Object.entries(GROUPS).flatMap(([group, keys]) =>
    fields.filter(({ key }) => key in keys).map((field) => ({ ...field, ...keys[field.key], group })),
  );
  return [...fields.filter(({ key }) => !grouped.some((field) => field.key === key)), ...grouped];
}
