// The card game example: a whole round, what each socket carries, timers, and players who leave.

import type { Page } from "@playwright/test";

import { expect } from "../server.js";
import { enter, examplesWith, test } from "./players.js";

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
  const server = await serve(await examplesWith(SCRIPT, NO_HURRY));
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
