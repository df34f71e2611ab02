// What a scene needs of its room.

import type { Fields, Rules, View } from "../types.js";

export interface Stage {
  readonly view: View;
  readonly userId: string;
  readonly rules: Rules;
  /** The room's clock, as patches tell it on arrival. */
  readonly time: number;
  /** The time of the newest patch. */
  readonly patchedAt: number;
  /** While the link is down, the room time at which that was noticed. */
  readonly droppedAt: number | undefined;
  /** Whether moves come by datagram, so that some are lost. */
  readonly hasDatagrams: boolean;
  /** In seconds. */
  readonly roundTrip: number;
  localSeconds(): number;
  /** When a dead-reckoned entity was where the view has it. */
  reckonedFrom(id: string): number | undefined;
  /** Returns the input's number, or nothing if it was not sent. */
  sendInput(input: unknown): number | undefined;
}

/** The `entities` of a patch. */
export type EntityPatches = Record<string, Fields | null>;
