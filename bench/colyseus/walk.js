// Players walk about a square map, in the direction that they send.

import { Room } from "@colyseus/core";
import { Encoder, schema, StateView, t } from "@colyseus/schema";

/** @import { Client } from "@colyseus/core" */

const SPEED = 50;
const SIZE = 1000;
const VIEW_RADIUS = 148;
// As in Innkeep, a player leaves a view farther out than they enter it.
const LEAVE_RADIUS = VIEW_RADIUS * 1.15;
const CELLS_A_SIDE = Math.floor(SIZE / VIEW_RADIUS) + 1;

const Player = schema({ x: t.float32(), y: t.float32() }, "Player");
const ArenaState = schema({ players: t.map(Player) }, "ArenaState");
const WorldState = schema({ players: t.map(Player).view() }, "WorldState");

/** A player as the server knows them. Plain fields are quicker to read than those of the state. */
class Walker {
  x = Math.random() * SIZE;
  y = Math.random() * SIZE;
  dx = 0;
  dy = 0;
  player = new Player({ x: this.x, y: this.y });
  /** @type {Set<Walker>} */
  seen = new Set();

  /** @param {Client} client */
  constructor(client) {
    this.client = client;
  }

  /** @param {number} dt */
  step(dt) {
    this.player.x = this.x = Math.min(Math.max(this.x + this.dx * SPEED * dt, 0), SIZE);
    this.player.y = this.y = Math.min(Math.max(this.y + this.dy * SPEED * dt, 0), SIZE);
  }

  /**
   * @param {Walker} other
   * @param {number} radius
   */
  isNear(other, radius) {
    return (this.x - other.x) ** 2 + (this.y - other.y) ** 2 <= radius ** 2;
  }
}

/** @param {unknown} value */
const isAxis = (value) => typeof value === "number" && Math.abs(value) <= 1;

export class Arena extends Room {
  maxClients = 16;
  tickMs = 50;
  state = new ArenaState();
  /** @type {Map<string, Walker>} */
  walkers = new Map();

  onCreate() {
    this.onMessage("steer", (client, /** @type {{ dx: number, dy: number }} */ { dx, dy }) => {
      const walker = this.walkers.get(client.sessionId);
      if (!walker || !isAxis(dx) || !isAxis(dy)) return;
      walker.dx = dx;
      walker.dy = dy;
    });
    // One timer makes the tick and its patch. The patch's own can only be turned off once there is another.
    this.setTimestep(() => {
      this.tick();
      this.broadcastPatch();
    }, this.tickMs);
    this.patchRate = null;
  }

  /** @param {Client} client */
  onJoin(client) {
    const walker = new Walker(client);
    this.walkers.set(client.sessionId, walker);
    this.state.players.set(client.sessionId, walker.player);
  }

  /** @param {Client} client */
  onLeave(client) {
    this.walkers.delete(client.sessionId);
    this.state.players.delete(client.sessionId);
  }

  tick() {
    for (const walker of this.walkers.values()) walker.step(this.tickMs / 1000);
  }
}

/** @param {number} coordinate */
const cellOf = (coordinate) => Math.floor(coordinate / VIEW_RADIUS);

/** An arena in which each player has a view of those nearby, found through a grid. */
export class World extends Arena {
  maxClients = 500;
  tickMs = 100;
  /** @type {Walker[][]} */
  cells = Array.from({ length: CELLS_A_SIDE ** 2 }, () => []);

  onCreate() {
    // All the views of one patch are encoded into one buffer.
    Encoder.BUFFER_SIZE = 1024 * 1024;
    this.state = new WorldState();
    super.onCreate();
  }

  /** @param {Client} client */
  onJoin(client) {
    client.view = new StateView();
    super.onJoin(client);
  }

  /** @param {Client} client */
  onLeave(client) {
    const gone = this.walkers.get(client.sessionId);
    if (gone) for (const walker of this.walkers.values()) walker.seen.delete(gone);
    super.onLeave(client);
  }

  tick() {
    super.tick();
    for (const cell of this.cells) cell.length = 0;
    for (const walker of this.walkers.values()) {
      this.cells[cellOf(walker.y) * CELLS_A_SIDE + cellOf(walker.x)]?.push(walker);
    }
    for (const walker of this.walkers.values()) this.look(walker);
  }

  /** @param {Walker} walker */
  look(walker) {
    const { seen, client } = walker;
    for (const other of seen) {
      if (walker.isNear(other, LEAVE_RADIUS)) continue;
      seen.delete(other);
      client.view?.remove(other.player);
    }
    const [column, row] = [cellOf(walker.x), cellOf(walker.y)];
    for (let y = Math.max(row - 1, 0); y <= Math.min(row + 1, CELLS_A_SIDE - 1); y++) {
      for (let x = Math.max(column - 1, 0); x <= Math.min(column + 1, CELLS_A_SIDE - 1); x++) {
        for (const other of this.cells[y * CELLS_A_SIDE + x] ?? []) {
          if (!walker.isNear(other, VIEW_RADIUS) || seen.has(other)) continue;
          seen.add(other);
          client.view?.add(other.player);
        }
      }
    }
  }
}
