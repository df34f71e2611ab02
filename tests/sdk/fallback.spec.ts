// The race between transports, on a virtual clock: who starts when, and who goes last next time.

import type { Transport } from "../../sdk/typescript/src/index.js";
import type { Carrier, CarrierOwner } from "../../sdk/typescript/src/transport/carrier.js";
import { readOffers, USUAL_OFFERS, type Offers } from "../../sdk/typescript/src/transport/offers.js";
import { Race } from "../../sdk/typescript/src/transport/race.js";
import { Ranking } from "../../sdk/typescript/src/transport/ranking.js";
import { expect, test } from "./fixture.js";
import { VirtualClock } from "./virtual-clock.js";

const ALL: Transport[] = ["webtransport", "ws", "http"];
const EVERYTHING = readOffers({ ws: {}, http: {}, webtransport: { port: 1 } }, "game.example");

/** What a transport does, and how many milliseconds after its start. One that is left out is silent. */
type Fates = Partial<Record<Transport | "offers", ["opens" | "fails", number]>>;

/** Returns what happened, each with its time. */
async function race(fates: Fates, clock = new VirtualClock(), ranking = new Ranking(ALL, clock)) {
  const [log, startedAt] = [[] as string[], clock.now()];
  const note = (what: string) => void log.push(`${clock.now() - startedAt} ${what}`);
  const befall = (who: keyof Fates, opens: () => void, fails: () => void) => {
    const fate = fates[who];
    if (fate) clock.after(fate[1], fate[0] === "opens" ? opens : fails);
  };
  const ask = () =>
    new Promise<Offers>((resolve) =>
      befall(
        "offers",
        () => resolve(EVERYTHING),
        () => resolve(USUAL_OFFERS),
      ),
    );
  const start = (transport: Transport, offers: Offers, owner: CarrierOwner) => {
    if (!offers[transport]) return undefined;
    note(`start ${transport}`);
    const carrier = { transport, abandon: () => note(`abandon ${transport}`) } as Carrier;
    befall(
      transport,
      () => owner.onOpen(carrier),
      () => owner.onLost("blocked"),
    );
    return carrier;
  };
  const owner = { onOpen: ({ transport }: Carrier) => note(`won ${transport}`), onLost: () => note("lost") };
  new Race({ clock, ranking, ask, start }, owner as unknown as CarrierOwner);
  for (let step = 0; step < 50; step++) {
    clock.advance(100);
    await new Promise(setImmediate);
  }
  expect(clock.timers).toBe(0);
  return log.join(", ");
}

const offers = ["opens", 100] satisfies Fates["offers"];

const RACES: [string, Fates, string][] = [
  [
    "the first that opens in time is alone",
    { offers, webtransport: ["opens", 900] },
    "100 start webtransport, 1000 won webtransport",
  ],
  [
    "a failure starts the next at once",
    { offers, webtransport: ["fails", 100], ws: ["opens", 100] },
    "100 start webtransport, 200 start ws, 300 won ws",
  ],
  [
    "silence starts the next in a second, and a slow one may still win",
    { offers, ws: ["opens", 1500], http: ["opens", 1000] },
    "100 start webtransport, 1100 start ws, 2100 start http, 2600 abandon webtransport, 2600 abandon http, 2600 won ws",
  ],
  ["offers that never come cost a second", { ws: ["opens", 100] }, "1000 start ws, 1100 won ws"],
  [
    "offers that come late still count",
    { offers: ["opens", 1500], ws: ["fails", 100], http: ["fails", 100], webtransport: ["opens", 100] },
    "1000 start ws, 1100 start http, 1500 start webtransport, 1600 won webtransport",
  ],
  [
    "it is lost when all have failed",
    { offers: ["fails", 100], ws: ["fails", 100], http: ["fails", 100] },
    "100 start ws, 200 start http, 300 lost",
  ],
];

for (const [name, fates, log] of RACES) test(name, async () => expect(await race(fates)).toBe(log));

test("one that was overtaken goes last for a minute, but an outage blames none", async () => {
  const clock = new VirtualClock();
  const ranking = new Ranking(ALL, clock);
  await race({ offers: ["fails", 100], ws: ["fails", 100], http: ["fails", 100] }, clock, ranking);
  expect(ranking.order()).toEqual(ALL);
  await race({ offers, ws: ["opens", 100] }, clock, ranking);
  expect(ranking.order()).toEqual(["ws", "http", "webtransport"]);
  clock.advance(60_000);
  expect(ranking.order()).toEqual(ALL);
});

test("one that dies young twice in a row goes last", () => {
  const ranking = new Ranking(ALL, new VirtualClock());
  for (const livedMs of [1000, 60_000, 1000]) ranking.noteLoss("webtransport", livedMs);
  expect(ranking.order()).toEqual(ALL);
  ranking.noteLoss("webtransport", 1000);
  expect(ranking.order()).toEqual(["ws", "http", "webtransport"]);
});

test("an offer gives WebTransport's address and hashes, and nonsense is no offer", () => {
  expect(EVERYTHING.webtransport).toEqual({ url: "https://game.example:1/", hashes: [] });
  const webtransport = { host: "[::1]", port: 2, certificate_hashes: ["0f".repeat(32), "short"] };
  expect(readOffers({ webtransport }, "game.example")).toEqual({
    ws: false,
    http: false,
    webtransport: { url: "https://[::1]:2/", hashes: [new Uint8Array(32).fill(15)] },
  });
  for (const answer of [null, [], {}, { webtransport: { port: "2" } }]) {
    expect(readOffers(answer, "game.example")).toEqual(USUAL_OFFERS);
  }
});
