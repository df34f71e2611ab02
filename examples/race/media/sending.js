// Turns a device on and off. For as long as it is on, the player publishes its stream.

import { logProblem } from "../chat.js";
import { openDevice } from "./codecs.js";

/** @import { Client, Publication } from "/sdk/innkeep.js" */
/** @import { LobbyRoom } from "../types.js" */

/**
 * @typedef {object} Source
 * @property {"microphone" | "camera"} device
 * @property {MediaStreamConstraints} constraints
 * @property {string} stream its name in zones/race.toml
 * @property {string} codec
 * @property {() => Promise<boolean>} canEncode
 * @property {(take: Take) => Promise<void>} encode
 *
 * @typedef {object} Take from turning a device on until it is off again
 * @property {MediaStream} input
 * @property {Publication} publication
 * @property {(release: () => unknown) => void} atEnd
 * @property {(problem: unknown) => void} fail
 */

export const MUTED = "You are muted, so nobody can hear or see you.";

/**
 * @param {Client} client
 * @param {LobbyRoom} room
 * @param {Source} source
 * @param {() => void} onChange
 */
export function makeSender(client, room, source, onChange) {
  /** @type {AbortController | undefined} */
  let current;

  function stop() {
    current?.abort();
    current = undefined;
    onChange();
  }

  /** @param {AbortSignal} signal the player may turn it off during any of the waits */
  async function run(signal) {
    const { device, stream, codec } = source;
    /** @type {Take["atEnd"]} */
    const atEnd = (release) => void (signal.aborted ? release() : signal.addEventListener("abort", release));
    /** @type {Take["fail"]} */
    const fail = (problem) => {
      if (signal.aborted) return;
      logProblem(client.account.muted ? MUTED : problem);
      stop();
    };

    try {
      if (client.account.muted) return fail(MUTED);
      if (!(await source.canEncode())) return fail(`This browser cannot send a ${device} as ${codec}.`);
      signal.throwIfAborted();
      const input = await openDevice(device, source.constraints);
      for (const track of input.getTracks()) {
        atEnd(() => track.stop());
        track.addEventListener("ended", () => fail(`The ${device} has stopped.`));
      }
      signal.throwIfAborted();
      const publication = await room.publish(stream, { codec });
      atEnd(() => publication.stop().catch(() => undefined)); // it may have gone with the seat
      publication.on("end", (reason, error) => {
        if (reason !== "left") fail(error ?? `The server has turned your ${device} off.`);
      });
      signal.throwIfAborted();
      await source.encode({ input, publication, atEnd, fail });
    } catch (problem) {
      fail(problem);
    }
  }

  function start() {
    current = new AbortController();
    onChange();
    void run(current.signal);
  }

  return { isOn: () => current !== undefined, start, stop };
}
