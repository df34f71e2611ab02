// The dashboard in a browser: the first login, and a page that follows the server without a refresh.

import type { Locator, Page } from "@playwright/test";

import { connect, type Client } from "../../sdk/typescript/src/index.js";
import { expect, test as base, type Server } from "../server.js";

const PASSWORD = "a long enough password";
const SCRIPT = "extensions/echo.lua";

const script = (edition: number) => `
function cmd_say(room, user, args) print(args.text) end
function cmd_trip() error("tripped") end
function cmd_edition() return ${edition} end
`;

const GAME = {
  "zones/arcade.toml": '[rooms.hall]\nextension = "echo"\n',
  "zones/league.toml": 'reload = "manual"\n[rooms.final]\nextension = "echo"\n',
  [SCRIPT]: script(1),
};

interface Fixtures {
  server: Server;
  /** A page that is logged in. */
  dashboard: Page;
  login: (zone: string, name: string) => Promise<Client>;
}

const test = base.extend<Fixtures>({
  // Whatever a test does, the page must not throw, break its security policy or reach for another server.
  page: async ({ page, server }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
    page.on("request", (request) => request.url().startsWith(server.adminUrl) || faults.push(request.url()));
    await use(page);
    expect(faults).toEqual([]);
  },
  server: async ({ serve }, use) => use(await serve({ files: GAME })),
  dashboard: async ({ page, server }, use) => {
    await page.goto(await setupLink(server));
    await setPassword(page, PASSWORD);
    await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();
    await use(page);
  },
  login: async ({ server }, use) => {
    const clients: Client[] = [];
    await use(async (zone, name) => {
      const client = await connect({ url: server.url, zone, name });
      clients.push(client);
      return client;
    });
    await Promise.all(clients.map((client) => client.close()));
  },
});

async function setupLink(server: Server): Promise<string> {
  const link = () => /(http:\S+\/setup#\S+)\s/.exec(server.output)?.[1] ?? "";
  await expect.poll(link).not.toBe("");
  return link();
}

async function setPassword(page: Page, password: string, repeated = password): Promise<void> {
  await page.getByLabel("Password", { exact: true }).fill(password);
  await page.getByLabel("Repeat password").fill(repeated);
  await page.getByRole("button", { name: "Create account" }).click();
}

const section = (page: Page, name: string): Locator => page.getByRole("region", { name, exact: true });
const row = (page: Page, name: string, hasText: string) =>
  section(page, name).getByRole("row").filter({ hasText });

test("the printed link sets the password, which then logs in by keyboard", async ({ page, server }) => {
  await page.goto(server.adminUrl);
  await expect(page.getByRole("heading", { name: "Open your setup link" })).toBeVisible();

  await page.goto(await setupLink(server));
  const password = page.getByLabel("Password", { exact: true });
  await setPassword(page, PASSWORD, "another");
  await expect(page.getByLabel("Repeat password")).toHaveAccessibleDescription(/differ/);
  await setPassword(page, "short");
  await expect(password).toHaveAccessibleDescription(/8 to 256/);
  await expect(password).toBeFocused();
  await setPassword(page, PASSWORD);
  await expect(page).toHaveURL(`${server.adminUrl}/`);

  await page.reload();
  await page.getByRole("button", { name: "Log out" }).click();
  await expect(page.getByLabel("Name")).toBeFocused();
  await page.keyboard.type("admin");
  await page.keyboard.press("Tab");
  await page.keyboard.type("not the password\n");
  await expect(page.getByRole("alert")).toHaveText("The name or the password is wrong.");
  await password.fill(PASSWORD);
  await page.keyboard.press("Enter");
  await expect(row(page, "Zones", "arcade")).toBeVisible();
});

test("users come and go, a page at a time, and their names stay text", async ({ dashboard, login }) => {
  const users = section(dashboard, "Users");
  await expect(users).toContainText("Nobody is online");
  const name = "<img src=x><b>Ada</b>";
  await (await login("arcade", name)).join("hall");
  await expect(row(dashboard, "Users", name)).toContainText("hall");
  await expect(row(dashboard, "Rooms", "hall")).toContainText("1 / 100");

  const crowd = await Promise.all(Array.from({ length: 11 }, (_, n) => login("arcade", `Player ${n}`)));
  await expect(users).toContainText("1–10 of 12");
  await users.getByRole("button", { name: "Next" }).click();
  await expect(users.locator("tbody tr")).toHaveCount(2);
  await Promise.all(crowd.map((client) => client.close()));
  await expect(users.locator("tbody tr")).toHaveText([/Ada/]);
});

test("a broken file is shown at its line until it is mended", async ({ dashboard, server }) => {
  const version = row(dashboard, "Rooms", "hall").getByTitle("Version", { exact: true });
  const before = await version.innerText();
  await server.write(SCRIPT, "\n\nlocal = 1\n");
  await expect(section(dashboard, "Problems")).toContainText(`${SCRIPT}:3`);
  await expect(version).toHaveText(before);

  await server.write(SCRIPT, script(2));
  await expect(section(dashboard, "Problems")).toHaveCount(0);
  await expect(version).not.toHaveText(before);
});

test("a manual zone has its own URL, and takes new code at the button", async ({
  dashboard,
  server,
  login,
}) => {
  const room = await (await login("league", "Ada")).join("final");
  await dashboard.getByRole("link", { name: "league" }).press("Enter");
  await expect(dashboard).toHaveURL(/\/zones\/league$/);
  await dashboard.reload();
  await expect(row(dashboard, "Rooms", "final")).toBeVisible();

  await server.write(SCRIPT, script(2));
  await expect(row(dashboard, "Zones", "league")).toContainText("Changes waiting");
  expect(await room.call("edition")).toBe(1);
  await dashboard.getByRole("button", { name: "Reload league" }).click();
  await expect(row(dashboard, "Zones", "league")).toContainText("Up to date");
  await expect.poll(() => room.call("edition")).toBe(2);
});

test("the log follows, filters and pauses", async ({ dashboard, login }) => {
  const room = await (await login("arcade", "Ada")).join("hall");
  const log = section(dashboard, "Log");
  await room.call("say", { text: "<b>first</b> words" });
  await expect(room.call("trip")).rejects.toMatchObject({ code: "script_error" });
  await expect(log).toContainText("<b>first</b> words");

  await log.getByLabel("Level").selectOption("error");
  await expect(log.locator(".log-line")).toHaveText([/extensions\/echo\.lua:3 .*tripped/]);
  await log.getByLabel("Filter the log").fill("WORDS");
  await expect(log).toContainText("No recent line matches");
  await log.getByLabel("Level").selectOption("debug");
  await expect(log.locator(".log-line")).toHaveText([/first/]);

  await log.getByRole("button", { name: "Pause" }).click();
  await room.call("say", { text: "later words" });
  // The rest of the page is polled as often as the log, so two changes there are time enough.
  for (const name of ["Bo", "Cy"]) {
    await login("arcade", name);
    await expect(row(dashboard, "Users", name)).toBeVisible();
  }
  await expect(log.locator(".log-line")).toHaveText([/first/]);
  await log.getByRole("button", { name: "Resume" }).click();
  await expect(log.locator(".log-line")).toHaveText([/first/, /later/]);
});

test("long names and lines fit a phone", async ({ dashboard, login }) => {
  await dashboard.setViewportSize({ width: 360, height: 740 });
  const room = await (await login("arcade", "W".repeat(64))).join("hall");
  await room.call("say", { text: "M".repeat(500) });
  await expect(section(dashboard, "Users")).toContainText("WWW");
  await expect(section(dashboard, "Log")).toContainText("MMM");
  const overflows = (elements: Element[]) => elements.filter((e) => e.scrollWidth > e.clientWidth).length;
  expect(await dashboard.locator("html, .card, .log-lines").evaluateAll(overflows)).toBe(0);
});

test("a session that ends elsewhere leads back to the login", async ({ dashboard, server }) => {
  await dashboard.request.post(`${server.adminUrl}/api/logout`, { headers: { origin: server.adminUrl } });
  await expect(dashboard.getByRole("heading", { name: "Log in" })).toBeVisible();
});

test("the page says so when the server is away", async ({ dashboard, server }) => {
  await server.kill();
  await expect(dashboard.getByRole("alert")).toContainText("The server does not answer.");
  await expect(row(dashboard, "Zones", "arcade")).toBeVisible();
});
