// What a game sees of a room's media streams.

import type { InnkeepError } from "../error.js";
import type { Listener, Unsubscribe } from "../listeners.js";

export interface MediaFrame {
  /** The publisher's id. */
  from: string;
  time: number;
  key: boolean;
  data: Uint8Array;
}

export interface FrameOptions {
  /** From 0 to 2^53, and rounded to a whole number. The default is this client's clock, in microseconds. */
  time?: number;
  /** Whether it can be decoded alone. The default is true. */
  key?: boolean;
}

export interface PublicationEvents {
  /**
   * Once at most, and not after `stop`. `unpublished`: by a mute, the script or the zone file. `left`: the
   * seat has ended. `refused`: it was asked for again after a fresh resume, and the error says why not.
   */
  end: [reason: "unpublished" | "left" | "refused", error?: InnkeepError];
}

export interface Publication {
  readonly stream: string;
  /** True from a dropped frame until a key frame is sent. Meanwhile any other frame is dropped too. */
  readonly needsKey: boolean;
  /** Returns false if the frame was dropped. It never waits, and the bytes may be reused at once. */
  send(bytes: ArrayBuffer | ArrayBufferView, options?: FrameOptions): boolean;
  /** Does nothing if it has ended already. */
  stop(): Promise<void>;
  on<Name extends keyof PublicationEvents>(
    event: Name,
    listener: Listener<PublicationEvents[Name]>,
  ): Unsubscribe;
}

export interface SubscribeOptions {
  /** The only publishers to hear, by id. The default is all. */
  users?: readonly string[];
}

export interface Subscription {
  readonly stream: string;
  /** The listener is not called from now on. */
  stop(): Promise<void>;
}
