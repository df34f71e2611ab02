// Passes what a player says to the others in the room.

import { Room } from "@colyseus/core";

export class Relay extends Room {
  maxClients = 16;
  // There is nothing to patch, but with no patch rate at all a room runs a timer at 60 Hz.
  patchRate = 1000;

  onCreate() {
    this.onMessageBytes("say", (client, data) => this.broadcastBytes("say", data, { except: client }));
  }
}
