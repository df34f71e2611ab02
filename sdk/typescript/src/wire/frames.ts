// Frames on a stream of bytes: each is its length, in 4 bytes big-endian, and then its content.

import type { Bytes, Frame } from "./protocol.js";

const HEAD_BYTES = 4;
/** Far above any view that a server will send, and below what would end a tab. */
export const MAX_FRAME_BYTES = 64 * 1024 * 1024;

const utf8 = new TextEncoder();

export function framed(frame: Frame): Bytes {
  const content = typeof frame === "string" ? utf8.encode(frame) : frame;
  const bytes = new Uint8Array(HEAD_BYTES + content.length);
  new DataView(bytes.buffer).setUint32(0, content.length);
  bytes.set(content, HEAD_BYTES);
  return bytes;
}

export function joined(parts: readonly Bytes[]): Bytes {
  if (parts.length === 1 && parts[0]) return parts[0];
  const bytes = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    bytes.set(part, at);
    at += part.length;
  }
  return bytes;
}

/** It holds only bytes that have come, whatever length a frame claims. */
export class FrameReader {
  #parts: Bytes[] = [];
  /** Of the head or the content that is being read. */
  #missingBytes = HEAD_BYTES;
  #isInHead = true;

  /** The frames that these bytes complete. It throws at one that is too long, and is of no use after that. */
  *read(bytes: Bytes): Generator<Bytes> {
    for (let at = 0; at < bytes.length || this.#missingBytes === 0;) {
      const part = bytes.subarray(at, at + this.#missingBytes);
      at += part.length;
      this.#parts.push(part);
      this.#missingBytes -= part.length;
      if (this.#missingBytes > 0) return;

      const whole = joined(this.#parts);
      this.#parts = [];
      this.#isInHead = !this.#isInHead;
      this.#missingBytes = this.#isInHead ? HEAD_BYTES : lengthIn(whole);
      if (this.#isInHead) yield whole;
    }
  }
}

function lengthIn(head: Bytes): number {
  const length = new DataView(head.buffer, head.byteOffset).getUint32(0);
  if (length > MAX_FRAME_BYTES) throw new Error(`a frame claims to have ${length} bytes`);
  return length;
}
