// Who this login is, kept current, and the requests that look after its account.

import { Emitter } from "../listeners.js";
import { equal } from "../patch.js";
import type { Session } from "../session.js";
import type { Fields, Patch, Role, User } from "../types.js";
import type { Login } from "../wire/protocol.js";
import type { Sanction } from "./moderation.js";

/** What the server says of a login, as it begins and in each `account` event. */
export interface Standing {
  role: Role;
  account: boolean;
  muted?: boolean;
  mute_expires?: number;
}

export type AccountEvent = { ev: "account"; name: string } & Standing;

export interface Registration {
  /** Without one, the present name stays. */
  name?: string;
  password?: string;
  device?: string;
}

export interface AccountDetails extends User {
  role: Role;
  created: number;
  last_seen: number;
  has_password: boolean;
  profile: Fields;
}

export interface PastLogin {
  at: number;
  address: string;
  method: string;
}

export interface AccountExport {
  account: AccountDetails;
  friends: unknown;
  logins: PastLogin[];
  scores: unknown;
  messages: unknown;
  sanctions: Sanction[];
  /** What the zone script's `on_export` returned. */
  game?: unknown;
}

export interface AccountEvents {
  /** The name, the role, the mute or the token has changed, or the guest has become an account. */
  change: [];
}

interface Identity {
  user: User;
  role: Role;
  exists: boolean;
  muted: boolean;
  muteExpires: number | undefined;
  token: string | undefined;
}

export class Account extends Emitter<AccountEvents> {
  readonly #session: Session;
  #now: Identity;

  /** @internal */
  constructor(session: Session, token: string | undefined) {
    super();
    this.#session = session;
    const user = { id: "", name: "" };
    this.#now = { user, role: "guest", exists: false, muted: false, muteExpires: undefined, token };
  }

  get user(): User {
    return this.#now.user;
  }

  get role(): Role {
    return this.#now.role;
  }

  /** False for a guest. */
  get exists(): boolean {
    return this.#now.exists;
  }

  get muted(): boolean {
    return this.#now.muted;
  }

  /** In seconds since 1970. A mute for good has none. */
  get muteExpires(): number | undefined {
    return this.#now.muteExpires;
  }

  get token(): string | undefined {
    return this.#now.token;
  }

  /** Makes the guest an account with the same id and seats, or gives an account its first password. */
  register({ name, password, device }: Registration): Promise<void> {
    return this.#session.request({ op: "register", name, password, device }, (ok) => {
      // Becoming an account does not end a mute, whether or not the reply repeats it.
      this.begin({ muted: this.muted, mute_expires: this.muteExpires, ...(ok as Login) });
    });
  }

  details(): Promise<AccountDetails> {
    return this.#session.ask({ op: "account" });
  }

  /** Revokes every token, and resolves with a new one. */
  changePassword(password: string, newPassword: string): Promise<string> {
    return this.#session.request({ op: "change_password", password, new_password: newPassword }, (ok) => {
      const { token } = ok as { token: string };
      this.#update({ token });
      return token;
    });
  }

  /** This login goes on. */
  revokeToken(token: string): Promise<void> {
    // `client.token` may be undefined, and a request without a token revokes them all.
    return this.#session.request({ op: "revoke_token", token: token ?? "" }, () => {
      if (token === this.token) this.#update({ token: undefined });
    });
  }

  revokeAllTokens(): Promise<void> {
    return this.#session.request({ op: "revoke_token" }, () => this.#update({ token: undefined }));
  }

  /** Newest first. */
  loginHistory(): Promise<PastLogin[]> {
    return this.#session.ask({ op: "login_history" });
  }

  export(): Promise<AccountExport> {
    return this.#session.ask({ op: "export_account" });
  }

  /** The client then closes with `account_deleted`. */
  delete(password?: string): Promise<void> {
    return this.#session.request({ op: "delete_account", password }, () => {
      this.#update({ token: undefined });
    });
  }

  /** Merges into this user's profile. Needs `client_profile`. */
  setProfile(profile: Patch<Fields>): Promise<void> {
    return this.#session.perform({ op: "set_profile", profile });
  }

  /** @internal */
  begin(login: Login): void {
    this.#update({ ...identityOf(login), user: login.user, token: login.token ?? this.token });
  }

  /** @internal */
  receive(event: AccountEvent): void {
    this.#update({ ...identityOf(event), user: { id: this.user.id, name: event.name } });
  }

  #update(change: Partial<Identity>): void {
    const next = { ...this.#now, ...change };
    if (equal(next, this.#now)) return;
    this.#now = next;
    this.emit("change");
  }
}

function identityOf({ role, account, muted = false, mute_expires }: Standing): Partial<Identity> {
  return { role, exists: account, muted, muteExpires: mute_expires };
}
