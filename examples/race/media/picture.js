// Decodes another player's picture.

import { VP8 } from "./codecs.js";

/** @import { Decoding } from "./feed.js" */

/**
 * @param {(picture: VideoFrame) => void} draw
 * @returns {Decoding<VideoDecoder>}
 */
export function picture(draw) {
  /** @param {VideoFrame} frame */
  function output(frame) {
    draw(frame);
    frame.close();
  }

  return {
    open(error) {
      const decoder = new VideoDecoder({ output, error });
      decoder.configure({ codec: VP8.codec, optimizeForLatency: true });
      return decoder;
    },
    decode(decoder, { time, key, data }) {
      if (isOversized(data)) throw new RangeError("The picture is larger than a tile");
      decoder.decode(new EncodedVideoChunk({ type: key ? "key" : "delta", timestamp: time, data }));
    },
  };
}

/**
 * A VP8 key frame states its own size, and ten bytes could ask a decoder for hundreds of megabytes.
 * @param {Uint8Array} bytes too few of them throw
 */
function isOversized({ buffer, byteOffset, byteLength }) {
  const header = new DataView(buffer, byteOffset, byteLength);
  const isKey = (header.getUint8(0) & 1) === 0;
  const size = (/** @type {number} */ at) => header.getUint16(at, true) & 0x3fff;
  return isKey && (size(6) > VP8.width || size(8) > VP8.height);
}
