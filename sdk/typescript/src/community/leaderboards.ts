// Reading leaderboards, and submitting to those that let clients.

import type { Session } from "../session.js";
import type { User } from "../types.js";

export interface Score extends User {
  /** From 1, on the whole board. */
  rank: number;
  score: number;
  at: number;
  data?: unknown;
}

export interface BoardQuery {
  /** The default is `"top"`. */
  view?: "top" | "around" | "friends";
  /** The default is 10, the most 100. */
  limit?: number;
  offset?: number;
  /** 1 is the last day or week. */
  periodsAgo?: number;
}

export interface Board {
  entries: Score[];
  /** How many have a score. */
  total: number;
  own?: Score;
  resets_at?: number;
}

export class Leaderboards {
  readonly #session: Session;

  /** @internal */
  constructor(session: Session) {
    this.#session = session;
  }

  read(board: string, { view, limit, offset, periodsAgo }: BoardQuery = {}): Promise<Board> {
    return this.#session.ask({ op: "leaderboard", board, view, limit, offset, periods_ago: periodsAgo });
  }

  /** Needs `client_submit`. Resolves with this user's entry. */
  submit(board: string, score: number): Promise<Score> {
    return this.#session.ask({ op: "submit_score", board, score });
  }
}
