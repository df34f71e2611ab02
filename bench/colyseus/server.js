// The workloads as Colyseus rooms. Prints its address as Innkeep does, and serves until it is killed.

import { createServer } from "node:http";

import { Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";

import { Guess } from "./guess.js";
import { Relay } from "./relay.js";
import { Arena, World } from "./walk.js";

const http = createServer();
// Innkeep's heartbeat. The default, 3 seconds, would cost Colyseus more.
const transport = new WebSocketTransport({ server: http, pingInterval: 5000 });
const server = new Server({ transport, greet: false });

server.define("arena", Arena);
server.define("world", World);
server.define("relay", Relay);
// Colyseus has nothing like flush_ms: even messages that wait for a patch are written one by one.
server.define("relay-batched", Relay);
server.define("guess", Guess);

await server.listen(0, "127.0.0.1");
const { port } = /** @type {import("node:net").AddressInfo} */ (http.address());
console.log(`Game: http://127.0.0.1:${port}`);
