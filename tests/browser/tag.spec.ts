// The tag example, played in two windows through edits, a restart and a reload.

import type { Page } from "@playwright/test";

import { expect } from "../server.js";
import { enter, examplesWith, setConstants, test, withoutResume } from "./players.js";

const SCRIPT = "extensions/tag.lua";

async function score(page: Page, name: string): Promise<number> {
  return Number(await page.locator("#scores li", { hasText: name }).locator(".number").textContent());
}

/** Joins as Ada and Bob, and tells them apart by who is it. */
async function startMatch(open: () => Promise<Page>, url: string) {
  const ada = { name: "Ada", page: await enter(await open(), `${url}/tag/`, "Ada") };
  await expect(ada.page.getByRole("status")).toHaveText(/Waiting for a second player/);
  const bob = { name: "Bob", page: await enter(await open(), `${url}/tag/`, "Bob") };
  const isBobIt = (await bob.page.getByRole("status").textContent())?.startsWith("You are it");
  return isBobIt ? { chaser: bob, runner: ada } : { chaser: ada, runner: bob };
}

test("a tag changes who is it, and there is no tag-back until the script allows one", async ({
  serve,
  open,
}) => {
  const server = await serve(await examplesWith(SCRIPT, { SAFE_SECONDS: 3600 }));
  const { chaser, runner } = await startMatch(open, server.url);

  // Both run into the top left corner, one by keyboard and one by pointer, and stay there.
  await chaser.page.keyboard.down("ArrowUp");
  await chaser.page.keyboard.down("KeyA");
  await runner.page.locator("#arena").hover({ position: { x: 1, y: 1 } });
  await runner.page.mouse.down();
  await expect(runner.page.getByRole("status")).toHaveText(/You are it/);
  await expect(chaser.page.getByRole("status")).toHaveText(`Run! ${runner.name} is it.`);

  const scoreWhenTagged = await score(chaser.page, runner.name);
  await expect.poll(() => score(chaser.page, chaser.name)).toBeGreaterThanOrEqual(3);
  expect(await score(chaser.page, runner.name)).toBe(scoreWhenTagged);

  await setConstants(server, SCRIPT, { SAFE_SECONDS: 1.5 });
  await expect.poll(() => score(chaser.page, runner.name)).toBeGreaterThan(scoreWhenTagged);
});

test("an edit in mid-match brings the new rule and keeps the old scores", async ({ serve, open }) => {
  const server = await serve({ copyOf: "repository" });
  const { chaser, runner } = await startMatch(open, server.url);
  await expect.poll(() => score(runner.page, runner.name)).toBeGreaterThanOrEqual(2);

  await setConstants(server, SCRIPT, { POINTS: 1000 });

  for (const { page } of [chaser, runner]) {
    await expect.poll(() => score(page, runner.name)).toBeGreaterThan(1000);
    expect((await score(page, runner.name)) % 1000).toBeGreaterThanOrEqual(2);
    expect(await score(page, chaser.name)).toBe(0);
  }
});

test("when it leaves, somebody else is it, until one player is left", async ({ serve, open }) => {
  const server = await serve(await withoutResume("tag", { copyOf: "repository" }));
  const { chaser, runner } = await startMatch(open, server.url);
  const third = await enter(await open(), `${server.url}/tag/`, "<i>Cy</i>");
  await expect(runner.page.locator("#scores")).toContainText("<i>Cy</i>");

  await chaser.page.close();
  await expect(third.locator("#scores li")).toHaveCount(2);
  await expect(third.locator("#scores .badge")).toHaveCount(1);

  await runner.page.close();
  await expect(third.getByRole("status")).toHaveText(/Waiting for a second player/);
});

test("a restart of the server in mid-match is a pause", async ({ serve, open }) => {
  const server = await serve(await examplesWith(SCRIPT, { SAFE_SECONDS: 3600 }));
  const { chaser, runner } = await startMatch(open, server.url);
  await expect.poll(() => score(runner.page, runner.name)).toBeGreaterThanOrEqual(2);

  await server.kill("SIGTERM");
  for (const { page } of [chaser, runner]) await expect(page.getByText("Reconnecting…")).toBeVisible();
  const before = await score(runner.page, runner.name);
  // Were the match to begin again, the score would be in round thousands.
  await setConstants(server, SCRIPT, { POINTS: 1000 });
  await server.restart();

  for (const { page } of [chaser, runner]) {
    await expect(page.getByText("Reconnecting…")).toBeHidden();
    await expect.poll(() => score(page, runner.name)).toBeGreaterThan(1000);
    expect((await score(page, runner.name)) % 1000).toBe(before);
    await expect(page.getByRole("dialog")).toHaveCount(0);
  }

  for (const { page } of [chaser, runner]) {
    for (const key of ["ArrowUp", "ArrowLeft"]) await page.keyboard.down(key);
  }
  await expect(runner.page.getByRole("status")).toHaveText(/You are it/);
});

test("a reload keeps the seat and the score, and a closed tab shows as away", async ({ serve, open }) => {
  const server = await serve({ copyOf: "repository" });
  const { chaser, runner } = await startMatch(open, server.url);
  await expect.poll(() => score(runner.page, runner.name)).toBeGreaterThanOrEqual(2);
  await setConstants(server, SCRIPT, { POINTS: 1000 });
  await expect.poll(() => score(runner.page, runner.name)).toBeGreaterThan(1000);
  const before = await score(runner.page, runner.name);

  await runner.page.reload();
  await expect(runner.page.locator("#scores li", { hasText: runner.name })).toContainText("you");
  await expect(runner.page.getByRole("dialog")).toHaveCount(0);
  await expect(chaser.page.locator("#scores li")).toHaveCount(2);
  expect((await score(runner.page, runner.name)) % 1000).toBe(before % 1000);

  await runner.page.close();
  await expect(chaser.page.locator("#scores li", { hasText: runner.name })).toContainText("away");
});
