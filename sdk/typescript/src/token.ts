// Keeps a login's resume token in a page's storage, so that the login outlives a reload.

import { identity, type Credentials } from "./credentials.js";

/** As much of `sessionStorage` as the SDK needs. */
export interface TokenStorage {
  getItem(key: string): string | null;
  setItem(key: string, value: string): void;
  removeItem(key: string): void;
}

export class KeptToken {
  readonly #storage: TokenStorage | undefined;
  readonly #url: string;
  readonly #keys = new Set<string>();

  constructor(storage: TokenStorage | undefined, url: string) {
    this.#storage = storage;
    this.#url = url;
  }

  read(credentials: Credentials): string | undefined {
    return this.#use((storage) => storage.getItem(this.#keyOf(credentials))) ?? undefined;
  }

  /** One login may be kept under several credentials: a password, and the token that it gave. */
  write(credentials: Credentials, token: string): void {
    const key = this.#keyOf(credentials);
    this.#keys.add(key);
    this.#use((storage) => storage.setItem(key, token));
  }

  /** Leaves alone the token of a later login. */
  forget(token: string): void {
    for (const key of this.#keys) {
      this.#use((storage) => storage.getItem(key) === token && storage.removeItem(key));
    }
  }

  /** Whoever gives another name or key wants another login. */
  #keyOf(credentials: Credentials): string {
    return `innkeep ${JSON.stringify([this.#url, ...identity(credentials)])}`;
  }

  #use<T>(action: (storage: TokenStorage) => T): T | undefined {
    try {
      return this.#storage && action(this.#storage);
    } catch {
      // Storage that is full or forbidden costs only the rejoin after a reload.
      return undefined;
    }
  }
}
