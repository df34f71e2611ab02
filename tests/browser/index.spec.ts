// The index of the examples, and the door that they share.

import { expect } from "../server.js";
import { enter, giveName, test } from "./players.js";

test("the index leads to each example, which fits a phone and needs no other host", async ({
  serve,
  open,
}) => {
  const { url } = await serve({ copyOf: "repository" });
  const page = await open();
  await page.setViewportSize({ width: 360, height: 640 });
  const origins = new Set<string>();
  const missing: string[] = [];
  page.on("request", (request) => origins.add(new URL(request.url()).origin));
  page.on("response", (response) => response.status() >= 400 && missing.push(response.url()));

  await page.goto(url);
  for (const name of ["Tag", "Arena", "Dungeon", "Race", "Crazy Eights", "Chat"]) {
    await page.getByRole("link", { name }).click();
    await giveName(page, "W".repeat(20));
    await expect(page.getByRole("dialog")).toHaveCount(0);
    await expect(page).toHaveTitle(name);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    await page.getByRole("link", { name: "All examples" }).click();
  }
  expect([...origins]).toEqual([url]);
  expect(missing).toEqual([]);
});

test("the door says that a name is taken, and later that a crash has ended the game", async ({
  serve,
  open,
}) => {
  const server = await serve({ copyOf: "repository" });
  await enter(await open(), `${server.url}/tag/`, "Ada");
  const page = await open();
  await page.goto(`${server.url}/tag/`);

  await giveName(page, "ADA");
  await expect(page.getByRole("alert")).toHaveText(/has that name/);
  await giveName(page, "Bob");
  await expect(page.locator("#scores li")).toHaveCount(2);

  await server.kill("SIGKILL");
  await expect(page.getByText("Reconnecting…")).toBeVisible();
  await server.restart();
  await expect(page.getByRole("dialog")).toContainText("The connection was lost");
});

test("a copy of a tab takes the game over, and the first tab lets it", async ({ serve, open }) => {
  const { url } = await serve({ copyOf: "repository" });
  const first = await enter(await open(), `${url}/tag/`, "Ada");
  // As with a duplicated tab, the new one starts with a copy of the session's storage.
  const [copy] = await Promise.all([
    first.waitForEvent("popup"),
    first.evaluate(() => void window.open("/tag/")),
  ]);
  await giveName(copy, "Ada");
  await expect(first.getByRole("dialog")).toContainText("another tab");

  await first.getByRole("button", { name: "Join again" }).click();
  await expect(first.getByRole("alert")).toHaveText(/has that name/);
  await expect(copy.locator("#scores li")).toHaveText([/Ada.*you/]);
  await expect(copy.getByRole("dialog")).toHaveCount(0);
});

test("the door says so when the server cannot be reached", async ({ serve, open }) => {
  const server = await serve({ copyOf: "repository" });
  const page = await open();
  await page.goto(`${server.url}/chat/`);
  await server.kill();

  await giveName(page, "Ada");
  await expect(page.getByRole("alert")).toHaveText(/Cannot connect/);
  await expect(page.getByRole("button", { name: "Join" })).toBeEnabled();
});
