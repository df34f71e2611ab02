// One publisher's stream on its way through a decoder. The server passes frames on unread, so they may hold
// anything: a bad one stops this feed for a while, and nothing else.

import { closeCoder } from "./codecs.js";

/** @import { MediaFrame } from "/sdk/innkeep.js" */

/**
 * @template {AudioDecoder | VideoDecoder} Decoder
 * @typedef {object} Decoding
 * @property {(onError: () => void) => Decoder} open
 * @property {(decoder: Decoder, frame: MediaFrame) => void} decode may throw
 */

const MAX_WAITING_FRAMES = 30;
const RETRY_MS = 2000;

/**
 * @template {AudioDecoder | VideoDecoder} Decoder
 * @param {Decoding<Decoder>} decoding
 * @param {() => void} onFault
 */
export function makeFeed({ open, decode }, onFault) {
  /** @type {Decoder | undefined} */
  let decoder;
  let failedAt = -Infinity;

  function close() {
    closeCoder(decoder);
    decoder = undefined;
  }

  function fail() {
    close();
    failedAt = performance.now();
    onFault();
  }

  return {
    close,

    /** @param {MediaFrame} frame */
    take(frame) {
      if (decoder && decoder.decodeQueueSize > MAX_WAITING_FRAMES) close();
      if (!decoder && (!frame.key || performance.now() - failedAt < RETRY_MS)) return;
      try {
        decode((decoder ??= open(fail)), frame);
      } catch {
        fail();
      }
    },
  };
}
