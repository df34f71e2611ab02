// The arena example, played in two browsers on small maps without drones.

import type { Page } from "@playwright/test";

import { expect, type ServerOptions } from "../server.js";
import { enter, test } from "./players.js";

/** The repository's game, with a world that is one corridor. The first player starts at the first `S`. */
function corridor(row: string): ServerOptions {
  const wall = "#".repeat(row.length + 2);
  return { copyOf: "repository", files: { "extensions/arena/map.txt": [wall, `#${row}#`, wall].join("\n") } };
}

async function enterBoth(open: () => Promise<Page>, url: string): Promise<[Page, Page]> {
  return [
    await enter(await open(), `${url}/arena/`, "Ada"),
    await enter(await open(), `${url}/arena/`, "Bob"),
  ];
}

async function say(page: Page, text: string): Promise<void> {
  await page.locator("#world").press("Enter");
  await page.keyboard.type(text);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("log")).toContainText(text);
}

test("players see and hear each other only from nearby, until one switches that off", async ({
  serve,
  open,
}) => {
  const { url } = await serve(corridor("S.......S......."));
  const [ada, bob] = await enterBoth(open, url);
  await expect(ada.locator("#near li")).toHaveCount(2);
  await say(bob, "<b>so long</b>");
  await expect(ada.getByRole("log")).toHaveText("Bob <b>so long</b>");

  await bob.keyboard.down("KeyD");
  await expect(ada.locator("#near li")).toHaveText([/Ada/]);
  await say(bob, "unheard");

  await ada.getByRole("switch", { name: "Area of interest" }).uncheck();
  await expect(ada.locator("#near li")).toHaveCount(2);
  await expect(ada.getByRole("log")).not.toContainText("unheard");
  await expect(bob.locator("#near li")).toHaveText([/Bob/]);
});

test("shots over a slow link knock a player out, who then comes back", async ({ serve, open }) => {
  const { url } = await serve(corridor("S...S"));
  const [ada, bob] = await enterBoth(open, url);
  await ada.getByRole("slider", { name: "Lag" }).fill("150");
  await expect.poll(async () => parseInt(await ada.locator("#round-trip").innerText())).toBeGreaterThan(100);

  const box = await ada.locator("#world").boundingBox();
  if (!box) throw new Error("the world is not shown");
  await ada.mouse.move(box.x + box.width * 0.7, box.y + box.height / 2); // to the right of Ada, where Bob is
  await ada.mouse.down();
  await expect(bob.getByRole("status")).toHaveText(/Knocked out/);
  await ada.mouse.up();
  await expect(ada.locator("#hits")).toHaveText(/^4 of/);
  await expect(bob.locator("#best li")).toHaveText(["Ada3"]);

  await expect(bob.locator("#health")).toHaveText("100");
  await expect(bob.locator("#ammo")).toHaveText("40");
  await expect(ada.locator("#ammo")).not.toHaveText("40");
});

test("the page and the script agree on every step, along walls and round their corners", async ({
  serve,
  open,
}) => {
  const map = ["#########", "#.S.....#", "#.#.#...#", "#......C#", "#########"].join("\n");
  const { url } = await serve({ copyOf: "repository", files: { "extensions/arena/map.txt": map } });
  const ada = await enter(await open(), `${url}/arena/`, "Ada");
  await ada.getByRole("slider", { name: "Lag" }).fill("150");
  await ada.locator("#world").focus();
  for (const key of ["KeyD", "KeyS"]) await ada.keyboard.down(key);

  await expect(ada.locator("#chests")).toHaveText("1 of 1");
  await expect(ada.locator("#in-view")).toHaveText("2");
  await expect(ada.locator("#corrections")).toHaveText("0");
});

test("a chest is still open after the server is killed and started again", async ({ serve, open }) => {
  const server = await serve(corridor("C.S.S.C"));
  const ada = await enter(await open(), `${server.url}/arena/`, "Ada");
  await expect(ada.locator("#chests")).toHaveText("0 of 2");
  await ada.keyboard.down("ArrowLeft");
  await expect(ada.locator("#chests")).toHaveText("1 of 2");
  await server.kill("SIGKILL");
  await ada.keyboard.up("ArrowLeft");
  await expect(ada.getByText("Reconnecting…")).toBeVisible();
  await server.restart();

  const bob = await enter(await open(), `${server.url}/arena/`, "Bob");
  await expect(bob.locator("#chests")).toHaveText("1 of 2");
  await expect(bob.locator("#best li")).toHaveText(["Ada5"]);

  // Ada has her seat back, and plays on.
  await ada.keyboard.down("ArrowRight");
  await expect(bob.locator("#chests")).toHaveText("2 of 2");
  await expect(bob.locator("#best li")).toHaveText(["Ada10"]);
});

test("on a phone, one thumb runs and the other fires", async ({ serve, open }) => {
  const { url } = await serve(corridor("S..C"));
  const page = await open();
  await page.setViewportSize({ width: 360, height: 640 });
  await enter(page, `${url}/arena/`, "Ada");
  const screen = await page.context().newCDPSession(page);
  const thumbs = (type: "touchStart" | "touchMove", ...xs: number[]) =>
    screen.send("Input.dispatchTouchEvent", { type, touchPoints: xs.map((x, id) => ({ x, y: 400, id })) });

  await thumbs("touchStart", 60);
  await thumbs("touchMove", 120);
  await expect(page.locator("#chests")).toHaveText("1 of 1");
  await expect(page.locator("#ammo")).toHaveText("40");

  await thumbs("touchStart", 120, 250);
  await thumbs("touchMove", 120, 310);
  await expect(page.locator("#ammo")).not.toHaveText("40");
});
