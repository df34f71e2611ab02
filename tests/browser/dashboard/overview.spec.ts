// The Overview: its figures and charts, its list of problems, and its guide for an empty server.

import type { Locator } from "@playwright/test";

import { expect, goTo, test } from "./fixture.js";

const ZONE = "[room_types.hall]\nextension = 'echo'\n";
const ECHO = "\nfunction cmd_trip(room, user, args)\n  error(args.text)\nend\n";

/** Whether the chart in `card` has a pixel of the present theme's main colour. */
function isPainted(card: Locator): Promise<boolean> {
  return card.locator("canvas").evaluate((canvas: HTMLCanvasElement) => {
    const hex = getComputedStyle(canvas).getPropertyValue("--overview-main");
    const colour = hex.match(/\w\w/g)!.map((part) => parseInt(part, 16));
    const { data } = canvas.getContext("2d")!.getImageData(0, 0, canvas.width, canvas.height);
    return data.some((_, at) => at % 4 === 0 && colour.every((part, index) => data[at + index] === part));
  });
}

test.describe("with a game", () => {
  test.use({ game: { files: { "zones/arcade.toml": ZONE, "extensions/echo.lua": ECHO } } });

  test("the figures and charts follow the players, in each range and theme", async ({
    page,
    server,
    open,
    login,
  }) => {
    const card = (name: string) => page.getByRole("region", { name, exact: true });
    await open("/", "viewer");
    await expect(page.getByText("No problems")).toBeVisible();
    await expect(card("Set up your first game")).toBeHidden();
    await expect(card("Tick time")).toContainText("None in the last hour");

    await server.write("extensions/echo.lua", "function on_tick() end");
    const [ada, bo] = [await login("arcade", "Ada"), await login("arcade", "Bo")];
    await ada.joinType("hall");
    await expect(card("Players").getByRole("strong")).toHaveText("2");
    await expect(card("Zones").getByRole("link")).toHaveText(/arcade1 room2 online/);
    await expect(card("Tick time")).toContainText(/Longest .*s in the last hour/);
    await expect(card("Players")).toContainText("Peak 2 in the last hour");
    await bo.close();
    await expect(card("Players").getByRole("strong")).toHaveText("1");
    await page.waitForRequest(/figures\/history\?range=hour&since=\d+/);

    await page.getByRole("button", { name: "Week" }).click();
    await expect(page).toHaveURL(/\/\?range=week$/);
    await page.reload();
    await expect(card("Players")).toContainText("Peak 2 in the last week");
    await expect.poll(() => isPainted(card("Players"))).toBe(true);
    await page.emulateMedia({ colorScheme: "dark" });
    await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
    await expect.poll(() => isPainted(card("Players"))).toBe(true);

    const chart = page.getByRole("slider", { name: "Players over time" });
    await chart.press("End");
    await expect(card("Memory")).toContainText(/Peak .*MiB · /);
    await chart.press("PageDown");
    await expect(card("Memory")).toContainText("Not running · ");
    await chart.press("Escape");
    await card("CPU").getByRole("slider").hover();
    await expect(card("Players")).toContainText("Not running · ");
  });

  test("a problem shows at the top and leads to its room and its line", async ({
    page,
    server,
    open,
    login,
  }) => {
    const problems = page.getByRole("region", { name: "Problems" }).getByRole("listitem");
    await open("/");
    const room = await (await login("arcade", "Ada")).joinType("hall");
    await expect(room.call("trip", { text: "<b>ouch</b>" })).rejects.toThrow();
    await server.write("zones/attic.toml", "\nmax_user = 1");

    await expect(problems).toHaveText([
      /attic.toml does not load.*max_users/,
      /cmd_trip in echo.*<b>ouch<\/b>/,
    ]);
    await expect(page.getByText("2 problems")).toBeVisible();
    await expect(page.getByRole("region", { name: "Script errors" }).getByRole("strong")).toHaveText("1");
    const link = (name: string) => problems.getByRole("link", { name });
    await expect(link("attic.toml:2")).toHaveAttribute("href", "/zones/attic/toml?line=2");
    await expect(link(room.name)).toHaveAttribute("href", `/rooms/${room.id}`);
    await link("echo.lua:3").click();
    await expect(page).toHaveURL(/\/extensions\/echo\?file=extensions%2Fecho.lua&line=3/);

    await server.write("zones/attic.toml", "");
    await server.write("extensions/echo.lua", "function cmd_trip() end");
    await goTo(page, "Overview");
    await expect(page.getByText("No problems")).toBeVisible();
  });
});

test("an empty server's guide ticks off each step", async ({ page, server, open, login }) => {
  const done = page.getByRole("img", { name: "Done" });
  const next = page.locator("[aria-current=step]");
  await open("/", "viewer");
  await expect(next).toContainText(/Create a zone.*This takes an operator/);
  await open("/");
  await expect(next.getByRole("link")).toHaveAttribute("href", /^\/zones/);

  await server.write("zones/arcade.toml", "");
  await expect(next).toContainText("Write a script");
  await page.reload();
  await server.write("extensions/echo.lua", ECHO);
  await expect(next).toContainText("Attach it");
  await expect(done).toHaveCount(2);
  await server.write("zones/arcade.toml", ZONE);
  await expect(next.getByRole("link")).toHaveAttribute("href", "/playground?zone=arcade");
  await login("arcade", "Ada");
  await expect(done).toHaveCount(4);

  await page.getByRole("button", { name: "Hide this guide" }).click();
  await page.reload();
  await expect(page.getByRole("region", { name: "Zones" })).toContainText("arcade");
  await expect(done).toHaveCount(0);
});
