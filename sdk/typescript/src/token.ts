// Keeps a login's resume token in a page's storage, so that the login outlives a reload.

/** As much of `sessionStorage` as the SDK needs. */
export interface TokenStorage {
  getItem(key: string): string | null;
  setItem(key: string, value: string): void;
  removeItem(key: string): void;
}

export class KeptToken {
  readonly #storage: TokenStorage | undefined;
  readonly #key: string;

  /** The name is part of the key: whoever asks for another name wants another login. */
  constructor(storage: TokenStorage | undefined, url: string, zone: string, name = "") {
    this.#storage = storage;
    this.#key = `innkeep ${JSON.stringify([url, zone, name])}`;
  }

  read(): string | undefined {
    return this.#use((storage) => storage.getItem(this.#key)) ?? undefined;
  }

  write(token: string): void {
    this.#use((storage) => storage.setItem(this.#key, token));
  }

  /** Leaves alone the token of a later login. */
  forget(token: string): void {
    if (this.read() === token) this.#use((storage) => storage.removeItem(this.#key));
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
