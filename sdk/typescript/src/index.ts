// The public face of the `innkeep` package.

export { connect } from "./client.js";
export type { Client, ClientEvents, ConnectOptions, JoinOptions, JoinTypeOptions } from "./client.js";
export { InnkeepError } from "./error.js";
export type { ErrorCode, LocalErrorCode, ServerErrorCode } from "./error.js";
export type { Unsubscribe } from "./listeners.js";
export type { Room, RoomEvents, VarsChange } from "./room.js";
export type * from "./types.js";
