// The one error type that the SDK rejects with.

export type ServerErrorCode =
  | "already_joined"
  | "bad_arguments"
  | "bad_request"
  | "denied"
  | "kicked"
  | "maintenance"
  | "name_taken"
  | "not_found"
  | "not_logged_in"
  | "rate_limited"
  | "room_full"
  | "room_locked"
  | "script_error"
  | "server_full"
  | "shutting_down"
  | "store_busy"
  | "store_failed"
  | "timeout"
  | "too_large"
  | "too_many_rooms"
  | "too_slow"
  | "unknown_command"
  | "zone_closed"
  | "zone_full";

export type LocalErrorCode =
  /** The server could not be reached. */
  | "connection_failed"
  /** The connection is over. A request that fails with this was never sent. */
  | "disconnected"
  /** The connection ended before the reply came. The request may or may not have taken effect. */
  | "outcome_unknown";

/** A known code, or whatever a script gave to `fail`. */
export type ErrorCode = ServerErrorCode | LocalErrorCode | (string & {});

export class InnkeepError extends Error {
  override readonly name = "InnkeepError";
  /** For programs; `message` is for people. */
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, cause?: unknown) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
  }
}
