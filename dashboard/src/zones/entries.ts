// A zone's rooms and room types, as its file has them and as they are in use.

import type { ZoneDocument } from "../api/schema";
import { fieldsOf, type Schema } from "../schema/fields";
import { child, isObject } from "../value/json";
import { type RoomKind, valuesAt } from "./document";

export interface Entry {
  kind: RoomKind;
  name: string;
  enabled: boolean;
  /** A type that `auto_types` makes, and the file does not name. */
  isAutomatic: boolean;
  extension?: string;
  seats?: number;
  rooms: number;
  users: number;
}

export function entriesOf(zone: ZoneDocument, schema: Schema, kind: RoomKind): Entry[] {
  const table = valuesAt(zone, [kind]);
  const declared = isObject(table) ? Object.entries(table) : [];
  const hasAutomatic = kind === "room_types" && valuesAt(zone, ["auto_types"]) === true;
  const automatic = zone.extensions.filter(
    (name) => hasAutomatic && name !== valuesAt(zone, ["extension"]) && child(table, name) === undefined,
  );
  const defaultSeats = fieldsOf(schema, [kind, ""]).find(({ key }) => key === "max_users")?.schema.default;

  function entry(name: string, keys: unknown, isAutomatic: boolean): Entry {
    const [extension, seats] = [child(keys, "extension"), child(keys, "max_users") ?? defaultSeats];
    const use = child(zone.usage[kind], name.normalize()) as Pick<Entry, "rooms" | "users"> | undefined;
    return {
      ...{ kind, name, isAutomatic, rooms: 0, users: 0, ...use },
      enabled: child(keys, "enabled") !== false,
      extension: typeof extension === "string" ? extension : undefined,
      seats: typeof seats === "number" ? seats : undefined,
    };
  }
  return [
    ...declared.map(([name, keys]) => entry(name, keys, false)),
    ...automatic.map((name) => entry(name, { extension: name }, true)),
  ];
}
