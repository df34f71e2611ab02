// The way in: checks the options, and takes a login back or makes a new one.

import { Client } from "./client.js";
import { loginRequest, type Credentials } from "./credentials.js";
import { InnkeepError } from "./error.js";
import { systemClock, type LocalClock } from "./local-clock.js";
import { Network, type NetworkConditions } from "./network.js";
import { KeptToken, type TokenStorage } from "./token.js";
import { socketUrl } from "./transport/address.js";
import { dialerTo } from "./transport/dialer.js";
import type { AnyCommands, Dialect, Fields, Transport } from "./types.js";
import { binary } from "./wire/binary.js";
import { json } from "./wire/json.js";

const DEFAULT_TIMEOUT_SECONDS = 8;
/** Any less, and a quiet link would be given up before its probe could be answered. */
const MIN_TIMEOUT_SECONDS = 3;
const DEFAULT_RECONNECT_SECONDS = 120;

export interface ConnectOptions extends Credentials {
  /** An http, https, ws or wss address. In a web page it defaults to the page's own server. */
  url?: string | URL;
  /** An earlier client's `resumeToken`. If that login lives, this takes it over; if not, it logs in anew. */
  resumeToken?: string;
  /** Where to keep the resume token. With `sessionStorage`, the login and its seats outlive a reload. */
  storage?: TokenStorage;
  /** The transports to try, in order. The default is `["webtransport", "ws", "http"]`. */
  transports?: readonly Transport[];
  /** `"json"` is larger, and readable in a browser's network panel. The default is `"binary"`. */
  dialect?: Dialect;
  /** How long the server may be silent before the link counts as lost. The default is 8, the least 3. */
  timeoutSeconds?: number;
  /** How long to keep trying after a link is lost. The default is 120; with 0 the client closes at once. */
  reconnectSeconds?: number;
  /** For development: makes the network worse, as `client.simulate` does. */
  simulate?: NetworkConditions;
  /** For tests: the source of all time and timers. */
  clock?: LocalClock;
}

/** Connects and logs in. The type parameters describe the zone script's commands and messages. */
export async function connect<Commands = AnyCommands, Messages = Fields>(
  options: ConnectOptions,
): Promise<Client<Commands, Messages>> {
  const { zone, simulate = {}, clock = systemClock } = options;
  const { timeoutSeconds = DEFAULT_TIMEOUT_SECONDS, reconnectSeconds = DEFAULT_RECONNECT_SECONDS } = options;
  if (!(timeoutSeconds >= MIN_TIMEOUT_SECONDS)) {
    throw new InnkeepError("bad_request", `\`timeoutSeconds\` must be at least ${MIN_TIMEOUT_SECONDS}`);
  }
  if (!(reconnectSeconds >= 0)) throw new InnkeepError("bad_request", "`reconnectSeconds` must be 0 or more");

  const network = new Network();
  network.simulate(simulate);

  const url = socketUrl(options.url);
  const codec = options.dialect === "json" ? json : binary;
  const kept = new KeptToken(options.storage, url);
  const dialer = await dialerTo({ url, subprotocols: codec.subprotocols, clock }, options.transports);
  const client = await Client.open<Commands, Messages>({
    endpoint: { dialer, url, timeoutSeconds, clock, network },
    codec,
    reconnectSeconds,
    loginRequest: loginRequest(options),
    token: options.resumeToken ?? kept.read(options),
  });

  const keepForToken = () => {
    if (client.token !== undefined) kept.write({ zone, token: client.token }, client.resumeToken);
  };
  kept.write(options, client.resumeToken);
  keepForToken();
  client.account.on("change", keepForToken);
  // A copied tab has the same token. The one that loses the login must not take it back at its next reload.
  client.on("close", (error) => {
    if (!error || error.code === "replaced") kept.forget(client.resumeToken);
  });
  return client;
}
