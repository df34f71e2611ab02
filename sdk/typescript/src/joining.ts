// The options of each way into a room.

import type { RoomExpression } from "./community/expression.js";
import type { Fields } from "./types.js";

interface ScriptOptions {
  /** For the script's `on_join`, and `on_create` if this makes a room. */
  options?: unknown;
}

export interface JoinOptions extends ScriptOptions {
  password?: string;
  /** Watch, and take no player's seat. The room needs `max_spectators`. */
  spectate?: boolean;
}

export interface JoinTypeOptions extends JoinOptions {
  /** Makes a new room even if another has a free seat. */
  create?: boolean;
}

export interface QuickJoinOptions extends ScriptOptions {
  type?: string;
  group?: string;
  where?: RoomExpression;
  /** If no room fits, makes one of the `type`. */
  orCreate?: boolean;
  spectate?: boolean;
}

export interface CreateRoomOptions extends ScriptOptions {
  title?: string;
  password?: string;
  hidden?: boolean;
  maxUsers?: number;
  /** Needs `client_vars`. */
  vars?: Fields;
}
