// The card game example: a whole round, what each socket carries, timers, and players who leave.

import type { Page } from "@playwright/test";

import { connect } from "../../sdk/typescript/src/index.js";
import { expect } from "../server.js";
import { enter, examplesWith, test, withoutResume } from "./players.js";

const SCRIPT = "extensions/eights/main.rhai";
const NO_HURRY = { TURN_SECONDS: 3600, DEAL_SECONDS: 3600 };
/** MessagePack leaves text as it is, so a card can be found in a frame however it is nested. */
const CARD = /(?:10|[2-9AJQK])-(?:clubs|diamonds|hearts|spades)/g;

interface Player {
  name: string;
  page: Page;
  /** Every card that was named on this player's socket. */
  received: Set<string>;
}

async function sitDown(open: () => Promise<Page>, url: string, name: string): Promise<Player> {
  const page = await open();
  const received = new Set<string>();
  page.on("websocket", (socket) =>
    socket.on("framereceived", ({ payload }) => {
      for (const [card] of payload.toString("latin1").matchAll(CARD)) received.add(card);
    }),
  );
  await enter(page, `${url}/eights/`, name);
  return { name, page, received };
}

async function deal(players: Player[], button = "I'm ready"): Promise<void> {
  for (const { page } of players) await page.getByRole("button", { name: button }).click();
  for (const { page } of players) await expect(page.locator("#hand .card")).toHaveCount(5);
}

/** The players, starting with the one whose turn it is. */
async function byTurn(players: Player[]): Promise<[Player, ...Player[]]> {
  for (const player of players) {
    const isTheirTurn = (await player.page.getByRole("status").textContent()) === "Your turn";
    if (isTheirTurn) return [player, ...players.filter((other) => other !== player)];
  }
  throw new Error("it is nobody's turn");
}

function cardsOnShow(page: Page): Promise<string[]> {
  return page
    .locator("#hand .card, #pile .card")
    .evaluateAll((cards) => cards.map((card) => card.ariaLabel?.replace(" of ", "-") ?? ""));
}

/** Plays the first card that will do, or else draws. Resolves to whether that won the round. */
async function takeTurn({ page }: Player): Promise<boolean> {
  const [card] = await page.locator("#hand .card:enabled").all();
  const isWild = (await card?.getAttribute("aria-label"))?.startsWith("8");
  await (card ?? page.locator("#draw")).press("Enter");
  if (isWild) await page.locator("#suits").getByLabel("hearts").press("Enter");
  await page.locator("#table:not(.my-turn)").waitFor();
  return page.locator("#ready").isVisible();
}

test("a whole round keeps each hand secret, and its win outlives the server", async ({ serve, open }) => {
  test.slow(); // the deck is shuffled, and an unlucky round takes a few hundred turns
  const server = await serve(await examplesWith(SCRIPT, NO_HURRY));
  const players = [await sitDown(open, server.url, "Ada"), await sitDown(open, server.url, "<b>Bob</b>")];
  await deal(players);

  const shown = new Map(players.map((player) => [player, new Set<string>()]));
  const look = async (player: Player) => {
    for (const card of await cardsOnShow(player.page)) shown.get(player)?.add(card);
  };
  let [current, next] = (await byTurn(players)) as [Player, Player];
  await look(next);
  for (;;) {
    await current.page.locator("#table.my-turn").waitFor();
    await look(current);
    const hasWon = await takeTurn(current);
    await look(current);
    if (hasWon) break;
    [current, next] = [next, current];
  }

  for (const player of players) {
    await expect(player.page.getByRole("status")).toHaveText(`${current.name} wins!`);
    await expect(player.page.locator("#winners li")).toHaveText([`${current.name}1`]);
    await look(player);
    expect(player.received).toEqual(shown.get(player));
  }

  await deal(players, "Play again");

  await server.kill("SIGKILL");
  const restarted = await serve({ copyOf: server.dir });
  const visitor = await sitDown(open, restarted.url, "Cy");
  await expect(visitor.page.locator("#winners li")).toHaveText([`${current.name}1`]);
});

test("a round goes on without a player who leaves, and a walkover is not recorded", async ({
  serve,
  open,
}) => {
  const server = await serve(await withoutResume("eights", await examplesWith(SCRIPT, NO_HURRY)));
  const players = [];
  for (const name of ["Ada", "Bob", "Cy"]) players.push(await sitDown(open, server.url, name));
  await deal(players);
  const [first, second, last] = (await byTurn(players)) as [Player, Player, Player];

  await first.page.close();
  await expect(last.page.locator("#seats li")).toHaveCount(2);
  await expect(last.page.locator("#seats .turn")).toHaveCount(1);

  await second.page.close();
  await expect(last.page.getByRole("status")).toHaveText(`${last.name} is the last one playing`);
  await expect(last.page.locator("#winners")).toHaveText("Nobody has won yet.");
});

test("a reload keeps the hand, and a closed tab shows as away", async ({ serve, open }) => {
  const server = await serve(await examplesWith(SCRIPT, NO_HURRY));
  const players = [await sitDown(open, server.url, "Ada"), await sitDown(open, server.url, "Bob")];
  await deal(players);
  const [first, second] = (await byTurn(players)) as [Player, Player];
  const cards = await cardsOnShow(first.page);

  await first.page.reload();
  await expect(first.page.getByRole("dialog")).toHaveCount(0);
  await expect.poll(() => cardsOnShow(first.page)).toEqual(cards);
  await takeTurn(first);
  await expect(second.page.getByRole("status")).toHaveText("Your turn");

  await first.page.close();
  await expect(second.page.locator("#seats .away bdi")).toHaveText(first.name);
});

test("idle players hold up neither the deal nor the round", async ({ serve, open }) => {
  const server = await serve(await examplesWith(SCRIPT, { TURN_SECONDS: 0.2, DEAL_SECONDS: 0.2 }));
  const watcher = await sitDown(open, server.url, "Cy");
  for (const name of ["Ada", "Bob"]) {
    const { page } = await sitDown(open, server.url, name);
    await page.getByRole("button", { name: "I'm ready" }).click();
  }

  await expect(watcher.page.getByRole("status")).toHaveText(/^(Ada|Bob) is the last one playing$/);
  expect(watcher.received.size, "the watcher was sent only the top card").toBe(1);
});

test("the script refuses what the page never sends, and survives an empty stock", async ({ serve }) => {
  const { url } = await serve(await examplesWith(SCRIPT, NO_HURRY));
  const clients = await Promise.all([connect({ url, zone: "eights" }), connect({ url, zone: "eights" })]);
  const rooms = await Promise.all([clients[0].joinType("table"), clients[1].joinType("table")]);
  for (const room of rooms) await room.call("ready");
  const { players } = rooms[1].view.vars.round as { players: string[] };
  const [first, second] = players[0] === clients[0].user.id ? rooms : [rooms[1], rooms[0]];
  const hand = (room: typeof first) => room.me.secret.hand as string[];

  for (let turn = 0; turn < 25; turn++) for (const room of [first, second]) await room.call("draw");
  expect(new Set([...hand(first), ...hand(second)]).size, "all but the top card").toBe(51);

  await expect(first.call("ready")).rejects.toMatchObject({ code: "under_way" });
  await expect(second.call("draw")).rejects.toMatchObject({ code: "not_your_turn" });
  await expect(first.call("play", { card: hand(second)[0] })).rejects.toMatchObject({ code: "cannot_play" });
  await expect(first.call("play", { card: 8 })).rejects.toMatchObject({ code: "bad_arguments" });

  const eightOf = (room: typeof first) => hand(room).find((card) => card.startsWith("8-"));
  const [holder, other] = eightOf(first) ? [first, second] : [second, first];
  if (holder === second) await first.call("draw");
  const card = eightOf(holder);
  for (const args of [{ card }, { card, suit: "cups" }]) {
    await expect(holder.call("play", args)).rejects.toMatchObject({ code: "no_suit" });
  }

  const { top } = holder.view.vars.round as { top: string };
  await holder.call("play", { card, suit: "clubs" });
  await other.call("draw");
  expect(hand(other), "the discards have become the stock").toContain(top);
  await Promise.all(clients.map((client) => client.close()));
});
