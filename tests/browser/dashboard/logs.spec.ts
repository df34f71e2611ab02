// The log page: following, filtering, reading back through the files, and downloading.

import { readFile } from "node:fs/promises";

import type { Page } from "@playwright/test";

import { expect, test } from "./fixture.js";

const ECHO = `function cmd_say(room, user, args) print(args.text) end
function cmd_trip() error("tripped") end
function cmd_flood(room, user, args) for n = 1, 50 do print(args.text .. " " .. n) end end
`;
const OLD_LINES = 1500;

function oldLine(seq: number): string {
  const time = new Date(Date.UTC(2020, 0, 1, 0, seq)).toISOString();
  return JSON.stringify({ seq, time, level: "info", message: `old line ${seq}.`, zone: "attic" }) + "\n";
}

test.use({
  timezoneId: "Asia/Tokyo",
  game: {
    files: {
      "zones/arcade.toml": "[room_types.hall]\nextension = 'echo'\n",
      "extensions/echo.lua": ECHO,
      "data/logs/innkeep.jsonl.20200102T000000": Array.from({ length: OLD_LINES }, (_, n) =>
        oldLine(n + 1),
      ).join(""),
    },
  },
});

const logOf = (page: Page) => page.getByRole("log");

test("the tail follows, pauses, and leads from an error to its line", async ({ page, open, login }) => {
  const room = await (await login("arcade", "Ada")).joinType("hall");
  await open("/logs");
  const log = logOf(page);
  await room.call("say", { text: "<b>first</b>" });
  await expect(log.getByText("<b>first</b>")).toBeInViewport();

  await page.getByRole("button", { name: "Pause" }).click();
  for (let n = 0; n < 5; n++) {
    const crier = await (await login("arcade", `Crier ${n}`)).joinType("hall", { create: true });
    await crier.call("flood", { text: `cry ${n}` });
  }
  await expect(room.call("trip")).rejects.toThrow();
  await expect(log.getByText("tripped")).toHaveCount(0);
  await page.getByRole("button", { name: "Follow" }).click();
  await expect(page.getByText("Skipped to the newest lines")).toBeVisible();
  await expect(log.getByText("tripped")).toBeInViewport();

  await log.getByRole("link", { name: room.id, exact: true }).last().click();
  await expect(page).toHaveURL(`${new URL(page.url()).origin}/logs?room=${room.id}`);
  await expect(log.getByText("<b>first</b>")).toBeVisible();
  await page.getByLabel("Level").selectOption("Errors");
  await expect(log.locator(".logs-line")).toHaveCount(1);

  await log.getByRole("button").press("Enter");
  await page.reload();
  await expect(log.getByRole("link", { name: "arcade" }).last()).toHaveAttribute("href", "/zones/arcade");
  await log.getByRole("link", { name: "extensions/echo.lua:2" }).first().click();
  await expect(page).toHaveURL(/\/extensions\/echo\?file=extensions%2Fecho.lua&line=2/);
});

test("scrolling reads back through the files and forth again, and keeps its place", async ({
  page,
  open,
}) => {
  await open("/logs?zone=attic", "viewer");
  const log = logOf(page);
  const line = (seq: number) => log.getByText(`old line ${seq}.`);
  await expect(line(OLD_LINES)).toBeInViewport();
  for (let first = OLD_LINES - 199; first > 1; first -= 200) {
    await log.evaluate((box) => box.scrollTo(0, 0));
    await expect(line(first - 1)).toBeAttached();
    await expect(line(first + 5)).toBeInViewport();
  }
  await expect(log.getByText("No earlier line matches.")).toBeAttached();
  await expect(log.locator(".logs-line")).toHaveCount(1000);
  await log.evaluate((box) => box.scrollTo(0, box.scrollHeight));
  await expect(line(1200)).toBeAttached();
  await expect(line(995)).toBeInViewport();
  await page.getByRole("button", { name: "Follow" }).click();
  await expect(line(OLD_LINES)).toBeInViewport();

  await line(OLD_LINES).click();
  await expect(log.getByText("Number")).toBeInViewport();

  await page.getByLabel("Search the log").fill("LINE 700.");
  await expect(log.locator(".logs-line")).toHaveCount(1);
  await line(700).click();
  await page.getByRole("link", { name: "Show the lines around it" }).click();
  await expect(line(699)).toBeInViewport();
  await expect(line(701)).toBeInViewport();

  await page.getByRole("button", { name: "Filters", exact: true }).click();
  await page.getByLabel("From").fill("2020-01-01T09:10");
  await page.getByLabel("Until").fill("2020-01-01T09:13");
  await page.getByRole("button", { name: "Apply" }).click();
  await expect(log.locator(".logs-message")).toHaveText([10, 11, 12].map((seq) => `old line ${seq}.`));
  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download" }).click();
  await page.getByRole("menuitem", { name: "as JSON" }).click();
  expect(await readFile(await (await download).path(), "utf8")).toBe([10, 11, 12].map(oldLine).join(""));
});
