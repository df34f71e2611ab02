// What publications and subscriptions need of their room.

import { InnkeepError } from "../error.js";
import type { Session } from "../session.js";
import type { View } from "../types.js";
import type { Request } from "../wire/protocol.js";

export interface MediaHost {
  readonly id: string;
  readonly userId: string;
  readonly view: View;
  readonly session: Session;
  /** Set while the link is down. */
  readonly droppedAt: number | undefined;
  readonly hasLeft: boolean;
  /** `read` runs as the reply is handled, and so before any later message is. */
  request<T>(request: Request, read: (ok: unknown) => T): Promise<T>;
}

/** Whether a request has failed only because the seat has ended or starts afresh, which ends its streams. */
export function isMoot(error: unknown, host: MediaHost): boolean {
  return host.hasLeft || (error instanceof InnkeepError && error.code === "outcome_unknown");
}

/** Sends an `unpublish` or an `unsubscribe`. */
export async function withdraw(host: MediaHost, op: string, stream: string): Promise<void> {
  try {
    await host.request({ op, stream }, () => undefined);
  } catch (error) {
    if (!isMoot(error, host)) throw error;
  }
}
