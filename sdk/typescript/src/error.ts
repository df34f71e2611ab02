// The one error type that the SDK rejects with.

export type ServerErrorCode =
  | "account_deleted"
  | "already_joined"
  | "bad_arguments"
  | "bad_request"
  | "bad_token"
  | "bad_words"
  | "banned"
  | "blocked"
  | "denied"
  | "idle"
  | "kicked"
  | "list_full"
  | "maintenance"
  | "muted"
  | "name_taken"
  | "needs_account"
  | "not_found"
  | "not_logged_in"
  | "rate_limited"
  | "replaced"
  | "resume_expired"
  | "room_full"
  | "room_locked"
  | "script_error"
  | "server_full"
  | "shutting_down"
  | "store_busy"
  | "store_failed"
  | "timeout"
  | "too_fast"
  | "too_large"
  | "too_many_rooms"
  | "too_slow"
  | "unknown_command"
  | "weak_password"
  | "wrong_password"
  | "zone_closed"
  | "zone_full";

export type LocalErrorCode =
  /** The server could not be reached, at first or for `reconnectSeconds`. */
  | "connection_failed"
  /** The client is closed. A request that fails with this was never sent. */
  | "disconnected"
  /** The reply is lost for good. The request may or may not have taken effect. */
  | "outcome_unknown"
  /** Too many requests are waiting for the server. This one was not sent. */
  | "queue_full";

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
