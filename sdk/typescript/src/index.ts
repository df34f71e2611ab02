// The public face of the `innkeep` package.

export type { Client, ClientEvents, JoinOptions, JoinTypeOptions } from "./client.js";
export { connect } from "./connect.js";
export type { ConnectOptions } from "./connect.js";
export { InnkeepError } from "./error.js";
export type { ErrorCode, LocalErrorCode, ServerErrorCode } from "./error.js";
export type { Unsubscribe } from "./listeners.js";
export type { LocalClock } from "./local-clock.js";
export type { NetworkConditions } from "./network.js";
export type { Reach, Room, RoomEvents, VarsChange } from "./room.js";
export type * from "./scene/types.js";
export type { TokenStorage } from "./token.js";
export type * from "./types.js";
