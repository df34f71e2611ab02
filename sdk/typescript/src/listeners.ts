// Named events, whose listeners cannot harm the SDK or each other.

export type Unsubscribe = () => void;

/** A listener may be async, so what it returns is looked at, but only for a rejection. */
export type Listener<Args extends unknown[]> = (...args: Args) => unknown;

/** `Events` maps each event's name to its listeners' parameters. */
export class Listeners<Events extends { [Name in keyof Events]: unknown[] }> {
  /** Each listener has its own entry, so that adding a function twice takes two removals. */
  readonly #entries = new Map<keyof Events, Set<{ listener: unknown }>>();

  add<Name extends keyof Events>(name: Name, listener: Listener<Events[Name]>): Unsubscribe {
    const entries = this.#entries.get(name) ?? new Set();
    const entry = { listener };
    this.#entries.set(name, entries.add(entry));
    return () => void entries.delete(entry);
  }

  has(name: keyof Events): boolean {
    return Boolean(this.#entries.get(name)?.size);
  }

  /** A listener that is added meanwhile waits for the next event; one that is removed is not called. */
  emit<Name extends keyof Events>(name: Name, ...args: Events[Name]): void {
    const entries = this.#entries.get(name);
    if (!entries) return;
    for (const entry of [...entries]) {
      if (entries.has(entry)) callSafely(entry.listener as Listener<Events[Name]>, ...args);
    }
  }
}

/** A part of the SDK that has events of its own. */
export abstract class Emitter<Events extends { [Name in keyof Events]: unknown[] }> {
  readonly #listeners = new Listeners<Events>();

  on<Name extends keyof Events>(event: Name, listener: Listener<Events[Name]>): Unsubscribe {
    return this.#listeners.add(event, listener);
  }

  protected emit<Name extends keyof Events>(event: Name, ...args: Events[Name]): void {
    this.#listeners.emit(event, ...args);
  }
}

export function callSafely<Args extends unknown[]>(listener: Listener<Args>, ...args: Args): void {
  try {
    const result = listener(...args);
    if (result instanceof Promise) result.catch(report);
  } catch (error) {
    report(error);
  }
}

function report(error: unknown): void {
  console.error("An Innkeep listener threw:", error);
}
