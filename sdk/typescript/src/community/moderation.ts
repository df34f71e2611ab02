// Reports and warnings, which concern everyone, and the requests of moderators and admins.

import { Emitter } from "../listeners.js";
import { without } from "../patch.js";
import type { Session } from "../session.js";
import type { Role, User } from "../types.js";
import type { PastLogin } from "./account.js";

/** A user's id, an address, or both. */
export type Target = string | { user: string; address?: string } | { user?: string; address: string };

export interface SanctionOptions {
  /** The player sees it. */
  reason?: string;
  /** Without it, for good. */
  seconds?: number;
  /** Also the address that the user last came from. */
  withAddress?: boolean;
}

export interface Sanction {
  kind: "mute" | "ban";
  user?: string;
  name?: string;
  address?: string;
  guests_only?: boolean;
  reason?: string;
  by: string;
  at: number;
  expires?: number;
}

export interface Reported {
  user: string;
  name: string;
  /** How many distinct ones. */
  reporters: number;
  reports: { from: User; reason: string; at: number }[];
}

export interface Paging {
  /** The `next` of the page before. */
  after?: string;
  limit?: number;
}

export interface Page<Item> {
  items: Item[];
  /** Absent on the last page. */
  next?: string;
}

export interface Warning {
  code: string;
  message: string;
  /** How many more come before a kick. */
  warnings_left: number;
}

export type WarningEvent = { ev: "warning" } & Warning;

export interface ModerationEvents {
  warning: [warning: Warning];
}

export class Moderation extends Emitter<ModerationEvents> {
  readonly #session: Session;

  /** @internal */
  constructor(session: Session) {
    super();
    this.#session = session;
  }

  /** Anyone may. The other requests here need a role. */
  report(user: string, reason: string): Promise<void> {
    return this.#session.perform({ op: "report", user, reason });
  }

  kick(user: string, reason?: string): Promise<void> {
    return this.#session.perform({ op: "kick", user, reason });
  }

  mute(target: Target, options?: SanctionOptions): Promise<Sanction[]> {
    return this.#impose("mute", target, options);
  }

  unmute(target: Target): Promise<void> {
    return this.#session.perform({ op: "unmute", ...fieldsOf(target) });
  }

  ban(target: Target, options?: SanctionOptions): Promise<Sanction[]> {
    return this.#impose("ban", target, options);
  }

  unban(target: Target): Promise<void> {
    return this.#session.perform({ op: "unban", ...fieldsOf(target) });
  }

  /** Those in force. */
  sanctions({ after, limit }: Paging = {}): Promise<Page<Sanction>> {
    return this.#session.ask({ op: "sanctions", after, limit });
  }

  reports({ after, limit }: Paging = {}): Promise<Page<Reported>> {
    return this.#session.ask({ op: "reports", after, limit });
  }

  dismissReports(user: string): Promise<void> {
    return this.#session.perform({ op: "dismiss_reports", user });
  }

  loginHistory(user: string): Promise<PastLogin[]> {
    return this.#session.ask({ op: "login_history", user });
  }

  /** For an admin. */
  setRole(user: string, role: Exclude<Role, "guest">): Promise<void> {
    return this.#session.perform({ op: "set_role", user, role });
  }

  /** @internal */
  receive(event: WarningEvent): void {
    this.emit("warning", without(event, "ev"));
  }

  #impose(op: Sanction["kind"], target: Target, options: SanctionOptions = {}): Promise<Sanction[]> {
    const { reason, seconds, withAddress } = options;
    return this.#session.ask({ op, ...fieldsOf(target), reason, seconds, with_address: withAddress });
  }
}

function fieldsOf(target: Target): { user?: string; address?: string } {
  return typeof target === "string" ? { user: target } : { user: target.user, address: target.address };
}
