// What the admin API sends, under the names that /api/openapi.json gives.

export interface Session {
  name: string | null;
  server_version: string;
}

export interface Problem {
  file: string;
  line: number;
  cause: string;
}

export interface ZoneSummary {
  name: string;
  users: number;
  max_users: number;
  rooms: number;
  extension: string | null;
  version: string | null;
  manual_reload: boolean;
  reload_pending: boolean;
}

export interface RoomSummary {
  id: string;
  name: string;
  room_type: string | null;
  users: number;
  max_users: number;
  extension: string | null;
  version: string | null;
  outdated: boolean;
}

export interface UserSummary {
  id: string;
  name: string;
  rooms: string[];
  ping_ms: number;
  address: string;
}

export interface Page<Item> {
  items: Item[];
  total: number;
}

export type Level = "debug" | "info" | "warn" | "error";

export interface LogRecord {
  seq: number;
  time: string;
  level: Level;
  message: string;
  zone?: string;
  room?: string;
  user?: string;
  extension?: string;
  file?: string;
  line?: number;
}

export interface LogTail {
  records: LogRecord[];
  cursor: number;
  more: boolean;
  gap: boolean;
}
