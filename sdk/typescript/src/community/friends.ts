// Friends, requests and blocks, with lists that are kept current once they are loaded.

import { Emitter } from "../listeners.js";
import { equal, without } from "../patch.js";
import type { Session } from "../session.js";
import type { User } from "../types.js";

export interface Friend extends User {
  online: boolean;
  status?: string;
  last_seen?: number;
}

export interface Contact {
  id: string;
  name?: string;
}

export interface FriendLists {
  friends: Friend[];
  /** Those who have asked to be friends. `add` accepts, and `remove` declines. */
  incoming: Contact[];
  outgoing: Contact[];
  blocked: Contact[];
}

/** How one stands with another user. */
export type Tie = (Friend & { state: "friend" }) | (User & { state: "incoming" | "outgoing" | "none" });

export interface Presence {
  /** Empty for none. */
  status?: string;
  /** Whether to seem offline to friends and searches. */
  invisible?: boolean;
}

export type FriendEvent = ({ ev: "friend" } & Tie) | ({ ev: "presence" } & Friend);

export interface FriendsEvents {
  tie: [tie: Tie];
  presence: [friend: Friend];
  /** Only once the lists are loaded. */
  change: [lists: FriendLists];
}

export class Friends extends Emitter<FriendsEvents> {
  readonly #session: Session;
  #lists: FriendLists | undefined;

  /** @internal */
  constructor(session: Session) {
    super();
    this.#session = session;
  }

  /** Nothing until `load`. From then on it is replaced at each change. */
  get lists(): FriendLists | undefined {
    return this.#lists;
  }

  load(): Promise<FriendLists> {
    return this.#session.request({ op: "friends" }, (ok) => {
      this.#replace(ok as FriendLists);
      return ok as FriendLists;
    });
  }

  /** Asks a user, by id or by name, or accepts if they have asked. */
  add(user: string | { name: string }): Promise<User & { state: "outgoing" | "friend" }> {
    const whom = typeof user === "string" ? { user } : { name: user.name };
    return this.#session.ask({ op: "add_friend", ...whom });
  }

  /** Also declines or withdraws a request. */
  remove(user: string): Promise<void> {
    return this.#session.perform({ op: "remove_friend", user });
  }

  async block(user: string): Promise<void> {
    await this.#session.perform({ op: "block", user });
    await this.catchUp(); // no event tells of a block
  }

  async unblock(user: string): Promise<void> {
    await this.#session.perform({ op: "unblock", user });
    await this.catchUp();
  }

  setPresence({ status, invisible }: Presence): Promise<void> {
    return this.#session.perform({ op: "set_presence", status, invisible });
  }

  /** @internal */
  async catchUp(): Promise<void> {
    if (this.#lists) await this.#session.refresh({ op: "friends" }, (ok) => this.#replace(ok as FriendLists));
  }

  /** @internal */
  receive(event: FriendEvent): void {
    const lists = this.#lists;
    if (event.ev === "friend") {
      const tie = without(event, "ev") as Tie;
      if (lists) this.#replace(withTie(lists, tie));
      this.emit("tie", tie);
    } else {
      const friend = without(event, "ev");
      const friends = lists?.friends.map((old) => (old.id === friend.id ? friend : old));
      if (lists && friends) this.#replace({ ...lists, friends });
      this.emit("presence", friend);
    }
  }

  #replace(lists: FriendLists): void {
    if (equal(lists, this.#lists)) return;
    this.#lists = lists;
    this.emit("change", lists);
  }
}

function withTie({ friends, incoming, outgoing, blocked }: FriendLists, tie: Tie): FriendLists {
  const others = <T extends Contact>(list: T[]) => list.filter(({ id }) => id !== tie.id);
  const lists = { friends: others(friends), incoming: others(incoming), outgoing: others(outgoing), blocked };
  if (tie.state === "friend") lists.friends.push(without(tie, "state"));
  else if (tie.state !== "none") lists[tie.state].push({ id: tie.id, name: tie.name });
  return lists;
}
