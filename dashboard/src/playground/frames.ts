// The frames that one test player has sent and received, within bounds.

/** Patches are bounded apart from the rest, so that a ticking room cannot push a reply out of the log. */
const KEPT_PATCHES = 200;
const KEPT_OTHERS = 500;
/** A longer frame keeps only its beginning. */
const FRAME_CHARACTERS = 256 * 1024;
const QUEUE_CHARACTERS = 2 * 1024 * 1024;

export interface Frame {
  serial: number;
  sent: boolean;
  /** Milliseconds since 1970. */
  time: number;
  bytes: number;
  /** The `op` or the `ev`; for a reply, `ok` or `error`. */
  kind: string;
  summary: string;
  text: string;
  cut: boolean;
  failed: boolean;
  roundTripMs?: number;
}

class Queue {
  frames: Frame[] = [];
  #characters = 0;

  constructor(readonly most: number) {}

  push(frame: Frame): void {
    this.frames.push(frame);
    this.#characters += frame.text.length;
    while (this.frames.length > this.most || this.#characters > QUEUE_CHARACTERS) {
      this.#characters -= this.frames.shift()?.text.length ?? 0;
    }
  }
}

const encoder = new TextEncoder();

export class FrameLog {
  /** Since the player was made; `clear` leaves them. */
  readonly totals = { frames: 0, bytesSent: 0, bytesReceived: 0 };
  #patches = new Queue(KEPT_PATCHES);
  #others = new Queue(KEPT_OTHERS);

  add(frame: Omit<Frame, "serial" | "time" | "bytes" | "cut">): void {
    const bytes = encoder.encode(frame.text).length;
    this.totals[frame.sent ? "bytesSent" : "bytesReceived"] += bytes;
    const cut = frame.text.length > FRAME_CHARACTERS;
    // A slice would keep the whole text alive.
    const text = cut ? structuredClone(frame.text.slice(0, FRAME_CHARACTERS)) : frame.text;
    const queue = !frame.sent && frame.kind === "patch" ? this.#patches : this.#others;
    queue.push({ ...frame, text, cut, bytes, serial: ++this.totals.frames, time: Date.now() });
  }

  newestFirst(): Frame[] {
    return [...this.#patches.frames, ...this.#others.frames].sort((a, b) => b.serial - a.serial);
  }

  clear(): void {
    this.#patches = new Queue(KEPT_PATCHES);
    this.#others = new Queue(KEPT_OTHERS);
  }
}
