// What a scenario is given: one pair's way to make players and gates, which end with the scenario.

import type { Server } from "../server.js";
import { Gate } from "./gate.js";
import type { Pair } from "./pairs.js";
import { Player, type Login } from "./player.js";
import type { Fields, Puppet } from "./puppet.js";

/** A lost UDP link is only ever noticed by its silence, so this is most of the time that such a scenario takes. */
export const QUICK_TO_NOTICE = { timeout_seconds: 5 };

let clientsMade = 0;

export class Stage {
  readonly #players: Player[] = [];
  readonly #gates: Gate[] = [];

  constructor(
    readonly pair: Pair,
    private readonly puppet: Puppet,
    private readonly server: Server,
  ) {}

  /** Logs in on the pair's transport. Scenarios share a server, so `name` gets a number. */
  async connect(name: string | undefined, options: Fields = {}): Promise<Player> {
    const client = `c${++clientsMade}`;
    const login = await this.puppet.ask({
      client,
      do: "connect",
      url: this.server.url,
      zone: "play",
      name: name && `${name} ${clientsMade}`,
      transports: [this.pair.transport],
      // A busy machine must not pass for a lost link.
      timeout_seconds: 30,
      ...options,
    });
    const player = new Player(this.puppet, client, login as Login);
    this.#players.push(player);
    return player;
  }

  /** Ann, and then Bob, in a new room of that type. */
  async meet(type: string, annsOptions?: Fields, bobsOptions?: Fields) {
    const [ann, bob] = await Promise.all([
      this.connect("Ann", annsOptions),
      this.connect("Bob", bobsOptions),
    ]);
    const room = await ann.open(type);
    await bob.join(room);
    return { ann, bob, room };
  }

  async gate(): Promise<Gate> {
    const gate = await Gate.open();
    gate.server = this.server;
    this.#gates.push(gate);
    return gate;
  }

  async end(): Promise<void> {
    await Promise.all(this.#players.map((player) => player.logout()));
    for (const gate of this.#gates) gate.close();
  }
}
