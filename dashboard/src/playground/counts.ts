// What a test player needs in order to resume: their token, and the protocol's two counts.

/** People type slowly: no more than this are ever on their way at once. */
const KEPT_REQUESTS = 64;

export class Counts {
  received = 0;
  #sent = 0;
  #latest: string[] = [];

  constructor(
    readonly token: string,
    readonly stream = 0,
  ) {}

  noteSent(text: string): void {
    this.#sent++;
    this.#latest = [...this.#latest.slice(1 - KEPT_REQUESTS), text];
  }

  /** Uncounts the requests that the server has not taken, and gives them to be sent again. */
  takeBack(taken: number): string[] {
    const lost = this.#latest.splice(Math.max(0, this.#latest.length - (this.#sent - taken)));
    this.#sent = taken;
    return lost;
  }
}
