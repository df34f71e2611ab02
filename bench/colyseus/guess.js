// A guessing game, which has nothing to do until a player acts.

import { Room } from "@colyseus/core";
import { schema, t } from "@colyseus/schema";

/** @import { Client } from "@colyseus/core" */

const State = schema({ winner: t.string(), scores: t.map("uint32") }, "GuessState");

export class Guess extends Room {
  maxClients = 16;
  autoDispose = false;
  // Handlers send their own patches, so an empty room need not wake 20 times a second.
  patchRate = 1000;
  state = new State();
  answer = 0;

  onCreate() {
    this.newRound();
    this.onMessage("guess", (client, number) => this.guess(client, number));
  }

  /** @param {Client} client */
  onJoin(client) {
    this.state.scores.set(client.sessionId, 0);
  }

  /** @param {Client} client */
  onLeave(client) {
    this.state.scores.delete(client.sessionId);
  }

  newRound() {
    this.answer = 1 + Math.floor(Math.random() * 10);
    this.state.winner = "";
  }

  /**
   * @param {Client} client
   * @param {unknown} number
   */
  guess({ sessionId }, number) {
    if (this.state.winner || number !== this.answer) return false;
    this.state.scores.set(sessionId, (this.state.scores.get(sessionId) ?? 0) + 1);
    this.state.winner = sessionId;
    this.broadcastPatch();
    this.clock.setTimeout(() => this.newRound(), 3000);
    return true;
  }
}
