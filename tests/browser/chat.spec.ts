// The chat example, which has no script.

import type { Page } from "@playwright/test";

import { expect } from "../server.js";
import { enter, test, withoutResume } from "./players.js";

async function say(page: Page, text: string): Promise<void> {
  await page.getByLabel("Message", { exact: true }).fill(text);
  await page.keyboard.press("Enter");
}

test("people see each other come, type, talk and go, and markup stays text", async ({ serve, open }) => {
  const { url } = await serve(await withoutResume("chat", { copyOf: "repository" }));
  const ada = await enter(await open(), `${url}/chat/`, "Ada");
  const bob = await enter(await open(), `${url}/chat/`, "<u>Bob</u>");
  await expect(ada.locator("#people bdi")).toHaveText(["Ada", "<u>Bob</u>"]);

  await expect(async () => {
    await bob.keyboard.type("h");
    await expect(ada.locator("#typing")).toHaveText("<u>Bob</u> is typing…", { timeout: 1000 });
  }).toPass();

  const markup = '<img src="/nothing" onerror="document.title = 1"> &amp; <b>bold</b>';
  await say(bob, markup);
  for (const page of [ada, bob]) {
    await expect(page.locator("#log article p")).toHaveText([markup]);
    await expect(page.locator("main").locator("img, b, u")).toHaveCount(0);
  }
  await expect(ada.locator("#typing")).toBeEmpty();

  await bob.close();
  await expect(ada.getByRole("log")).toContainText("<u>Bob</u> left");
  await expect(ada.locator("#people bdi")).toHaveText(["Ada"]);
});

test("a private message reaches one person, and a room's message one room", async ({ serve, open }) => {
  const { url } = await serve({ copyOf: "repository" });
  const ada = await enter(await open(), `${url}/chat/`, "Ada");
  const bob = await enter(await open(), `${url}/chat/`, "Bob");
  const cy = await enter(await open(), `${url}/chat/`, "Cy");

  await ada.locator("#people").getByRole("button", { name: "Bob" }).click();
  await say(ada, "for Bob alone");
  await expect(ada.locator(".private")).toContainText("privately to Bob");
  await expect(bob.locator(".private p")).toHaveText("for Bob alone");

  await bob.getByRole("button", { name: "#garden" }).click();
  await expect(cy.getByRole("log")).toContainText("Bob left");
  await say(bob, "in the garden");
  await expect(bob.getByRole("log")).toContainText("in the garden");

  await ada.getByRole("button", { name: "To Bob" }).click();
  await say(ada, "for the room");
  await expect(cy.locator("#log article p")).toHaveText(["for the room"]);
});

test("a room added to the zone file appears, and a full one costs nobody their seat", async ({
  serve,
  open,
}) => {
  const server = await serve({ copyOf: "repository" });
  const ada = await enter(await open(), `${server.url}/chat/`, "Ada");
  const bob = await enter(await open(), `${server.url}/chat/`, "Bob");
  await server.write(
    "zones/chat.toml",
    `${await server.read("zones/chat.toml")}\n[rooms.nook]\nmax_users = 1\n`,
  );

  await ada.getByRole("button", { name: "#nook" }).click();
  await expect(ada.getByRole("log")).toContainText("You joined #nook");
  await bob.getByRole("button", { name: "#nook full" }).click();
  await expect(bob.locator(".note").last()).toContainText(/full|seat/);

  await say(bob, "still here");
  await expect(bob.locator("#log article p")).toHaveText(["still here"]);
});

test("what is said during a restart arrives, and a reload keeps the room", async ({ serve, open }) => {
  const server = await serve({ copyOf: "repository" });
  const ada = await enter(await open(), `${server.url}/chat/`, "Ada");
  await ada.getByRole("button", { name: "#garden" }).click();
  await expect(ada.getByRole("button", { name: "#garden 1" })).toBeVisible();

  await server.kill();
  await expect(ada.getByText("Reconnecting…")).toBeVisible();
  await say(ada, "anybody there?");
  await server.restart();
  await expect(ada.locator("#log article p")).toHaveText(["anybody there?"]);

  await ada.reload();
  await expect(ada.locator(".note")).toHaveText(["You joined #garden"]);
});
