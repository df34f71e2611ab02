// The race example, from signing up to the leaderboard.

import { readFile } from "node:fs/promises";
import { join } from "node:path";

import type { Page } from "@playwright/test";

import { connect } from "../../sdk/typescript/src/index.js";
import { expect, REPOSITORY, type ServerOptions } from "../server.js";
import { enter, giveName, setConstants, test, withConstants } from "./players.js";

const LOBBY = "extensions/race-lobby/main.lua";
const RACE = "extensions/race/main.lua";
const PASSWORD = "a long password";
const MARKUP = "<img src=x onerror=alert(1)>";

/** A pit to the left, and a step to the right that takes a jump. Held keys decide it, whatever their timing. */
const COURSE = [
  ...Array<string>(8).fill("...................."),
  ".....S..#...F.......",
  "...#################",
  "...#################",
].join("\n");

/** No clock hurries anyone: the door waits until the test shortens its countdown, and the storm stands still. */
async function patientGame(): Promise<ServerOptions> {
  const edited = async (script: string, constants: Record<string, number>) =>
    withConstants(await readFile(join(REPOSITORY, script), "utf8"), constants);
  const files = {
    [LOBBY]: await edited(LOBBY, { COUNTDOWN_SECONDS: 600 }),
    [RACE]: await edited(RACE, { READY_SECONDS: 1, RESULTS_SECONDS: 600, STORM_SPEED: 0 }),
    "extensions/race/course.txt": COURSE,
  };
  return { copyOf: "repository", files };
}

async function givePassword(page: Page, way: "Sign up" | "Log in", name: string, password = PASSWORD) {
  await page.getByRole("dialog").getByRole("button", { name: way }).click();
  await page.getByLabel("Password").fill(password);
  await giveName(page, name);
}

async function signUp(page: Page, url: string, name: string): Promise<Page> {
  await page.setViewportSize({ width: 900, height: 640 }); // less to paint
  await page.goto(`${url}/race/`);
  await givePassword(page, "Sign up", name);
  await expect(page.getByRole("dialog")).toHaveCount(0);
  return page;
}

async function say(page: Page, text: string): Promise<void> {
  await page.getByLabel("Message").fill(text);
  await page.getByLabel("Message").press("Enter");
}

/** Holds keys until the status line says so. */
async function hold(page: Page, keys: string[], status: RegExp): Promise<void> {
  await page.locator("#stage").focus();
  for (const key of keys) await page.keyboard.down(key);
  await expect(page.getByRole("status")).toHaveText(status);
  for (const key of keys) await page.keyboard.up(key);
}

const rows = (page: Page, name: string) => page.getByRole("list", { name }).getByRole("listitem");

test("three players go from sign-up through the race to the leaderboard", async ({ serve, open }) => {
  test.slow(); // three windows are painted without a GPU
  const server = await serve(await patientGame());
  const arrive = async (name: string) => signUp(await open(), server.url, name);
  const players = await Promise.all([arrive("Ada"), arrive("Bob"), arrive("<b>Cy</b>")]);
  const [ada, bob, cy] = players;
  const onlooker = await connect({ url: server.url, zone: "race", name: "Di" });
  const lobby = await onlooker.join("lobby");

  await test.step("they chat, and two become friends", async () => {
    await say(cy, MARKUP);
    await expect(ada.getByRole("log")).toHaveText(`<b>Cy</b> ${MARKUP}`);
    await rows(ada, "Here").filter({ hasText: "Bob" }).getByRole("button", { name: "Add friend" }).click();
    await expect(bob.getByRole("log")).toContainText("Ada asks to be your friend");
    await bob.getByRole("button", { name: "Accept" }).click();
    await expect(rows(ada, "Friends")).toHaveText([/Bob.*At the inn/]);
    await ada.getByRole("button", { name: "Whisper" }).click();
    await say(ada, "Mind the pit");
    await expect(bob.getByRole("log")).toContainText("Ada whispers Mind the pit");
  });

  await test.step("those in the door leave for a race, and the onlooker stays", async () => {
    await Promise.all(players.map((page) => hold(page, ["ArrowRight"], /3 in the door. Stay there/)));
    await setConstants(server, LOBBY, { COUNTDOWN_SECONDS: 1 });
    for (const page of players) await expect(page.getByRole("status")).toHaveText(/Run!/);
    await expect(rows(cy, "Here")).toHaveCount(3);
    await expect(rows(ada, "Friends")).toHaveText([/Bob.*Racing/]);
    await expect.poll(() => Object.keys(lobby.view.users)).toEqual([onlooker.user.id]);
  });

  await test.step("one falls and watches, and two finish, one of them after a reload", async () => {
    await hold(cy, ["ArrowLeft"], /You fell/);
    await expect(rows(ada, "Here").filter({ hasText: "Cy" })).toContainText("watching");
    await hold(bob, ["ArrowRight", "Space"], /You finished in/);
    await ada.reload();
    await expect(ada.getByRole("dialog")).toHaveCount(0);
    await hold(ada, ["ArrowRight", "Space"], /The race is over/);
  });

  await test.step("all see the results and the leaderboard, and return", async () => {
    for (const page of players) {
      await expect(rows(page, "Results")).toHaveText([
        /^1Bob.*\d s$/,
        /^2Ada.*\d s$/,
        /<b>Cy<\/b>fell at 0%/,
      ]);
      await expect(rows(page, "Leaderboard")).toHaveText([/^1Bob/, /^2Ada/]);
      await page.getByRole("button", { name: "Back to the inn" }).click();
      await expect(page.getByRole("status")).toHaveText(/Step into the door/);
    }
    await expect(rows(cy, "Here")).toHaveCount(4);
    await expect(cy.getByRole("log")).toHaveText(`<b>Cy</b> ${MARKUP}`);
    await cy.getByRole("button", { name: "Friends" }).click();
    await expect(rows(cy, "Leaderboard")).toHaveCount(0);
  });
  await onlooker.close();
});

test("a guest chats, signs up, is remembered, logs out and logs in", async ({ serve, open }) => {
  const { url } = await serve({ copyOf: "repository" });
  const page = await enter(await open(), `${url}/race/`, "Ada");
  await expect(rows(page, "Here")).toHaveText(["Adayou, guest"]);

  // Neither a click on a tab nor a line of chat takes the keys from the game.
  await page.getByRole("button", { name: "Friends" }).click();
  await expect(page.locator("#stage")).toBeFocused();
  await page.keyboard.press("Enter");
  await page.keyboard.type("Hello\n");
  await expect(page.getByRole("log")).toHaveText("Ada Hello");
  await expect(page.locator("#stage")).toBeFocused();

  await page.getByRole("button", { name: "Sign up" }).click();
  await page.getByLabel("Password").fill(PASSWORD);
  await page.getByLabel("Password").press("Enter");
  await expect(rows(page, "Here")).toHaveText(["Adayou"]);
  await expect(page.getByRole("dialog")).toHaveCount(0);

  await page.goto(url);
  await page.getByRole("link", { name: "Race" }).click();
  await page.getByRole("button", { name: "Continue as Ada" }).click();
  await page.getByRole("button", { name: "Log out" }).click();

  await givePassword(page, "Log in", "Ada", "not the password");
  await expect(page.getByRole("alert")).toBeVisible();
  await expect(page.getByRole("button", { name: /Continue/ })).toBeHidden();
  await givePassword(page, "Log in", "ada");
  await expect(rows(page, "Here")).toHaveText(["Adayou"]);
});
