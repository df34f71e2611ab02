// What the dashboard's tests share: a server, a page that is logged in to it, and players.

import type { Page } from "@playwright/test";

import { connect, type Client } from "../../../sdk/typescript/src/index.js";
import { ADMIN_TOKEN, expect, test as base, type Server, type ServerOptions } from "../../server.js";

export { expect };

export const PASSWORD = "a long enough password";

type Role = "owner" | "operator" | "viewer";

interface Fixtures {
  /** Set it with `test.use({ game: { files } })`. */
  game: ServerOptions;
  server: Server;
  /** Logs `page` in as an account that is named after its role, and opens `path`. */
  open: (path: string, role?: Role) => Promise<void>;
  /** Logs a player in, through the SDK. Without `proof` it is a guest. */
  login: (zone: string, name: string, proof?: { password?: string; device?: string }) => Promise<Client>;
  /** A request with the admin token, such as `api("POST /api/reload")`. It must succeed. */
  api: <Answer = unknown>(route: string, body?: object) => Promise<Answer>;
}

export const test = base.extend<Fixtures>({
  game: [{}, { option: true }],
  server: async ({ serve, game }, use) => use(await serve(game)),
  // Whatever a test does, the page must not throw, break its security policy or reach for another server.
  page: async ({ page, server }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
    page.on("request", (request) => request.url().includes(server.adminUrl) || faults.push(request.url()));
    page.on(
      "dialog",
      (dialog) => void (dialog.type() === "beforeunload" ? dialog.accept() : faults.push(dialog.message())),
    );
    await use(page);
    expect(faults).toEqual([]);
  },
  api: async ({ server }, use) =>
    use(async <Answer>(route: string, body?: object) => {
      const [method, path] = route.split(" ");
      const headers = { authorization: `Bearer ${ADMIN_TOKEN}`, "content-type": "application/json" };
      const response = await fetch(server.adminUrl + path, { method, headers, body: JSON.stringify(body) });
      const text = await response.text();
      expect(response.ok, `${route}: ${text}`).toBe(true);
      return JSON.parse(text || "null") as Answer;
    }),
  open: async ({ page, server, api }, use) => {
    const made = new Set<Role>();
    let current: Role | undefined;
    await use(async (path, role = "owner") => {
      for (const name of ["owner", role] as const) {
        if (!made.has(name)) await api("POST /api/admins", { name, role: name, password: PASSWORD });
        made.add(name);
      }
      if (role !== current) {
        const options = { data: { name: role, password: PASSWORD }, headers: { origin: server.adminUrl } };
        await expect(await page.request.post(`${server.adminUrl}/api/login`, options)).toBeOK();
      }
      current = role;
      await page.goto(server.adminUrl + path);
    });
  },
  login: async ({ server }, use) => {
    const clients: Client[] = [];
    await use(async (zone, name, proof) => {
      const client = await connect({ url: server.url, zone, name, ...proof });
      clients.push(client);
      return client;
    });
    await Promise.all(clients.map((client) => client.close()));
  },
});

/** Opens the link that the server printed, and makes the account `admin`. */
export async function setUp(page: Page, server: Server): Promise<void> {
  const link = () => /(http:\S+\/setup#\S+)\s/.exec(server.output)?.[1] ?? "";
  await expect.poll(link).not.toBe("");
  await page.goto(link());
  await page.getByLabel("Password", { exact: true }).fill(PASSWORD);
  await page.getByLabel("Repeat password").fill(PASSWORD);
  await page.getByRole("button", { name: "Create account" }).click();
  await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();
}

/** Follows a link in the sidebar. */
export async function goTo(page: Page, name: string): Promise<void> {
  await page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name }).click();
}
