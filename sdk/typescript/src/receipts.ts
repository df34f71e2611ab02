// Counts the server's messages, and says when to acknowledge them, which lets the server forget them.

const PROMPT_BYTES = 32 * 1024;
/** Acknowledgements are requests, so the prompt ones keep to this part of the zone's rate. */
const PROMPT_SHARE = 0.1;

export class Receipts {
  /** Messages read since the login, or since the last fresh resume. */
  count = 0;
  #newBytes = 0;
  #hasNews = false;
  #acknowledgedAt = 0;

  /** Whether anything but the answers to acknowledgements has come since the last one. */
  get isOwed(): boolean {
    return this.#hasNews;
  }

  noteFrame(bytes: number): void {
    this.#newBytes += bytes;
  }

  noteMessage(isNews: boolean): void {
    this.count += 1;
    this.#hasNews ||= isNews;
  }

  /** Whether to acknowledge now, without waiting for the link's next beat. */
  isUrgent(isOutboxFilling: boolean, messagesPerSecond: number): boolean {
    if (this.#newBytes < PROMPT_BYTES && !isOutboxFilling) return false;
    return performance.now() - this.#acknowledgedAt >= 1000 / (messagesPerSecond * PROMPT_SHARE);
  }

  acknowledge(): number {
    this.#newBytes = 0;
    this.#hasNews = false;
    this.#acknowledgedAt = performance.now();
    return this.count;
  }
}
