// The keys of a zone file's tables in groups, and what the schema does not say of them.

import { fieldsOf, type Schema, type SchemaField } from "../schema/fields";

/** By heading. A key that is named under none comes first, and so do those under "". */
type Groups = Record<string, Record<string, Partial<SchemaField>>>;

const DISTANCE = "world units";
const NO_LIMIT = { unset: "No limit" };

const ROOM: Groups = {
  "Getting in": { group: {}, public_vars: {}, password: {}, hidden: {}, join_code: {}, invitations: {} },
  Owners: { ownable: {}, owner_leaves: { label: "When the owner leaves" } },
  Chat: { chat_history: { unit: "lines" }, spectator_chat: {}, moderate_relay: {} },
  Lifetime: {
    remove: { label: "Closes" },
    idle_seconds: NO_LIMIT,
    empty_seconds: {},
    resume_seconds: {},
    persistent: {},
    record: {},
  },
  "Real time": {
    tick_rate: { unit: "a second" },
    flush_ms: {},
    view_radius: { unit: DISTANCE, ...NO_LIMIT },
    chat_radius: { unit: DISTANCE, unset: "As view radius" },
    user_list: {},
    entity_bytes_per_second: { unit: "bytes/s", ...NO_LIMIT },
    rewind_ms: {},
    datagrams: {},
  },
  "For the script": { vars: {}, settings: {} },
};

/** By the first key of a table's path, which is "" for the zone's own keys, or by the third within a room. */
const TABLES: Record<string, Groups> = {
  "": { "": { idle_seconds: NO_LIMIT } },
  rooms: ROOM,
  room_types: ROOM,
  streams: {
    "": {
      radius: { unit: DISTANCE, unset: "As chat radius" },
      max_publishers: { label: "Most publishers" },
      bytes_per_second: { unit: "bytes/s" },
    },
  },
  accounts: {
    "Your own back end": { jwt_key_env: {}, jwt_algorithm: {}, jwt_issuer: {}, jwt_audience: {} },
  },
  queues: {
    "": {
      min_users: { label: "Fewest players" },
      max_users: { label: "Most players", unset: "The room’s seats" },
      fill_seconds: { label: "Wait for a full match" },
      timeout_seconds: { label: "Longest wait", ...NO_LIMIT },
      client_queue: { label: "Clients may queue" },
    },
    Skill: {
      skill: { label: "Profile key" },
      default_skill: {},
      skill_window: {},
      widen_per_second: {},
      max_window: { label: "Widest window", ...NO_LIMIT },
      client_skill: { label: "Clients may give their skill" },
    },
  },
  leaderboards: {
    "": {
      keep: { label: "Score that counts" },
      order: { label: "Better scores" },
      keep_periods: { label: "Past periods kept" },
    },
  },
  moderation: {
    "Word filter": { words: {}, allowed_words: {}, word_action: {} },
    Floods: {
      chat_per_minute: NO_LIMIT,
      chat_burst: {},
      punish_request_floods: {},
      warnings: {},
      kicks: {},
      ban_minutes: { label: "Length of a ban" },
      grace_seconds: { label: "Grace period" },
      forget_minutes: { label: "Forget offences after" },
    },
    Reports: { reports_to_mute: { unset: "Never" }, report_mute_minutes: { label: "Length of that mute" } },
  },
  hosts: { "": { key_in: { label: "Key goes in" }, timeout_ms: { label: "Time-out" } } },
};

export function tableFieldsOf(schema: Schema, path: string[]): SchemaField[] {
  const { "": first = {}, ...groups } = TABLES[path[2] ?? path[0] ?? ""] ?? {};
  const fields = fieldsOf(schema, path).map((field) => ({ ...field, ...first[field.key] }));
  const grouped = Object.entries(groups).flatMap(([group, keys]) =>
    fields.filter(({ key }) => key in keys).map((field) => ({ ...field, ...keys[field.key], group })),
  );
  return [...fields.filter(({ key }) => !grouped.some((field) => field.key === key)), ...grouped];
}
