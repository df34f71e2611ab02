// A client's way to its server: the transports that it may use, and what it has learnt about them.

import { InnkeepError } from "../error.js";
import type { Transport } from "../types.js";
import type { Destination, Dialer } from "./carrier.js";
import { fetchOffers } from "./offers.js";
import { PollingCarrier } from "./polling.js";
import { Race, type Course } from "./race.js";
import { Ranking } from "./ranking.js";
import { socketClass, WebSocketCarrier } from "./websocket.js";
import { hasWebTransport, WebTransportCarrier } from "./webtransport.js";

const TRANSPORTS: readonly Transport[] = ["webtransport", "ws", "http"];

export async function dialerTo(destination: Destination, wanted = TRANSPORTS): Promise<Dialer> {
  const usable = usableOf(wanted);
  const Socket = usable.includes("ws") ? await socketClass() : undefined;
  const { url, clock } = destination;
  const ranking = new Ranking(usable, clock);
  const hasNoChoice = usable.length === 1 && usable[0] !== "webtransport";
  const course: Course = {
    clock,
    ranking,
    ask: hasNoChoice ? undefined : (signal) => fetchOffers(url, signal),
    start(transport, { ws, http, webtransport }, owner) {
      switch (transport) {
        case "webtransport":
          return webtransport && new WebTransportCarrier(webtransport, destination, owner);
        case "ws":
          return ws && Socket ? new WebSocketCarrier(Socket, destination, owner) : undefined;
        case "http":
          return http ? new PollingCarrier(destination, owner) : undefined;
      }
    },
  };
  return {
    dial(owner) {
      const race = new Race(course, owner);
      return () => race.stop();
    },
    noteLoss: (transport, livedMs) => ranking.noteLoss(transport, livedMs),
  };
}

function usableOf(wanted: readonly Transport[]): Transport[] {
  const isList: boolean = Array.isArray(wanted);
  if (!isList || wanted.length === 0 || !wanted.every((it) => TRANSPORTS.includes(it))) {
    throw new InnkeepError("bad_request", `\`transports\` must list one or more of ${TRANSPORTS.join(", ")}`);
  }
  const usable = [...new Set(wanted)].filter((it) => it !== "webtransport" || hasWebTransport());
  if (usable.length > 0) return usable;
  const where = "a browser has it only in pages from localhost or HTTPS";
  throw new InnkeepError("connection_failed", `there is no WebTransport here: ${where}`);
}
