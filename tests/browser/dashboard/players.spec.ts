// Accounts, moderation, leaderboards and matchmaking in the browser, and the zone's forms for them.

import { readFile } from "node:fs/promises";

import type { Page } from "@playwright/test";

import { expectSound } from "./accessibility.js";
import { expect, goTo, PASSWORD, test } from "./fixture.js";

const FILE = "zones/club.toml";
const CLUB = `[accounts]
client_profile = true

[room_types.table]
group = "cards"
ownable = true
max_users = 4
max_spectators = 2

[queues.ranked]
room_type = "table"
min_users = 4

[leaderboards.laps]
client_submit = true
`;
const NAME = `<img src=x>${"W".repeat(50)}`;

const device = (name: string) => ({ device: `the device key of ${name}` });

function controls(page: Page) {
  const dialog = page.getByRole("dialog");
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  return {
    dialog,
    press,
    confirm: async (name: string) => {
      await dialog.getByRole("button", { name, exact: true }).click();
      await expect(dialog).toBeHidden();
    },
    choose: async (subject: string, name: string) => {
      await press(`Actions for ${subject}`);
      await page.getByRole("menuitem", { name }).click();
    },
  };
}

test.use({ game: { files: { [FILE]: CLUB } } });

test("an admin's account is made by keyboard, found, demoted, exported and deleted", async ({
  page,
  open,
  login,
}) => {
  const { dialog, confirm, choose } = controls(page);
  await login("club", "Bo", device("Bo"));
  await open("/accounts", "operator");
  await page.getByRole("button", { name: "New account" }).press("Enter");
  await expect(dialog.getByLabel("Name")).toBeFocused();
  await page.keyboard.type("BO");
  for (const key of ["Tab", "Tab"]) {
    await page.keyboard.press(key);
    await page.keyboard.insertText(PASSWORD);
  }
  for (const key of ["Tab", "ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await expect(dialog.getByLabel("Name")).toHaveAccessibleDescription(/already called "BO"/);
  await expect(dialog.getByLabel("Name")).toBeFocused();
  await dialog.getByLabel("Name").fill("Ann");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "Ann", exact: true })).toBeVisible();
  const ann = await login("club", "Ann", { password: PASSWORD });
  expect(ann.role).toBe("admin");

  await goTo(page, "Accounts");
  await expect(page.getByRole("link", { name: "Bo", exact: true })).toBeVisible();
  await page.getByRole("searchbox").fill("an");
  await expect(page.getByRole("link", { name: "Bo", exact: true })).toBeHidden();
  await page.getByRole("link", { name: "Ann", exact: true }).click();
  await expect(page.getByRole("region", { name: "Logins" })).toContainText("127.0.0.1");
  await choose("Ann", "Change role");
  await dialog.getByRole("radio", { name: /^Moderator/ }).check();
  await confirm("Change role");
  await expect(page.getByRole("button", { name: "Actions for Ann" })).toBeFocused();
  await expect.poll(() => ann.role).toBe("moderator");

  const download = page.waitForEvent("download");
  await choose("Ann", "Export");
  const exported: unknown = JSON.parse(await readFile(await (await download).path(), "utf8"));
  expect(exported).toMatchObject({ account: { id: ann.user.id, role: "moderator" } });
  await choose("Ann", "Delete");
  await confirm("Delete account");
  await expect(page.getByRole("row")).toHaveText([/Account/, /Bo/]);
});

test("a reported player is muted and banned, and loses their score", async ({ page, open, login }) => {
  const { dialog, press, confirm, choose } = controls(page);
  const [ann, cy] = [await login("club", "Ann", device("Ann")), await login("club", "Cy", device("Cy"))];
  await ann.moderation.report(cy.user.id, "<b>Cheats</b>");
  await ann.leaderboards.submit("laps", 12);
  await cy.leaderboards.submit("laps", 999);

  await open("/users", "operator");
  await choose("Cy", "Mute");
  await dialog.getByLabel("Reason").fill("Spam");
  await confirm("Mute");
  await expect(page.getByRole("row", { name: "Cy" })).toContainText("Muted");

  await goTo(page, "Moderation");
  await expect(page.getByRole("row", { name: "Cy" })).toContainText(/Mute.*Spam.*operator/);
  await press("Lift the mute on Cy");
  await confirm("Lift mute");
  await expect(page.getByText("Nobody is banned or muted")).toBeVisible();
  await press("Mute or ban");
  await dialog.getByLabel("Who").fill("C");
  await dialog.getByRole("radio", { name: /^Ban/ }).check();
  await dialog.getByLabel("For how long").selectOption("For good");
  await dialog.getByLabel("Who").press("Enter");
  await expect(dialog.getByLabel("Who")).toHaveAccessibleDescription(/No account has that name/);
  await dialog.getByLabel("Who").fill("cy");
  await confirm("Ban");
  await expect(page.getByRole("row", { name: "Cy" })).toContainText(/Ban.*For good/);
  await expect(login("club", "Cy", device("Cy"))).rejects.toMatchObject({ code: "banned" });

  await page.getByRole("link", { name: "Reports" }).click();
  await press("Read the reports about Cy");
  await expect(dialog).toContainText(/From 1 reporter.*Ann.*<b>Cheats<\/b>/);
  await page.keyboard.press("Escape");
  await choose("Cy", "Dismiss");
  await confirm("Dismiss");
  await expect(page.getByText("No reports are waiting")).toBeVisible();

  await goTo(page, "Leaderboards");
  await page.getByRole("link", { name: "laps" }).click();
  await press("Remove the score of Cy");
  await confirm("Remove score");
  expect(await ann.leaderboards.read("laps")).toMatchObject({ total: 1, own: { rank: 1 } });
  await press("Reset");
  await confirm("Remove all scores");
  await expect(page.getByText("No scores yet")).toBeVisible();
});

test("a zone's forms write a role's requests and a queue", async ({ page, open, server }) => {
  const { dialog, press, confirm } = controls(page);
  await open("/zones/club/roles", "operator");
  await press("Moderator");
  await expect(page).toHaveURL(/moderator$/);
  await page.getByRole("group", { name: "Deny" }).getByLabel("ban", { exact: true }).check();
  await press("Review and save");
  await confirm("Save");

  await page.getByRole("link", { name: "Queues" }).click();
  await press("Add queue");
  await dialog.getByLabel("Name").fill("casual");
  await confirm("Add queue");
  await page.getByRole("textbox", { name: "Teams" }).fill("3");
  await expect(page.getByRole("textbox", { name: "Teams" })).toHaveAccessibleDescription(/does not divide/);
  await page.getByRole("textbox", { name: "Teams" }).fill("2");
  await press("Review and save");
  await confirm("Save");
  const text = await server.read(FILE);
  expect(text).toContain('[roles.moderator]\ndeny = ["ban"]\n');
  expect(text).toContain('[queues.casual]\nroom_type = "table"\nteams = 2\n');
});

test("the pages fit a phone and keep players' text as text, and a viewer only looks", async ({
  page,
  open,
  login,
}) => {
  const [odd, ann] = [await login("club", NAME, device("odd")), await login("club", "Ann", device("Ann"))];
  await odd.account.setProfile({ [NAME]: NAME });
  await odd.leaderboards.submit("laps", 1);
  await ann.friends.add(odd.user.id);
  await ann.moderation.report(odd.user.id, NAME);
  await odd.moderation.report(ann.user.id, NAME);
  const room = await odd.createRoom("table", { title: NAME, password: "sesame" });
  await ann.join(room.id, { password: "sesame", spectate: true });
  await odd.queue.join("ranked");

  await page.setViewportSize({ width: 360, height: 800 });
  await page.emulateMedia({ colorScheme: "dark" });
  await open(`/accounts/club/${odd.user.id}`, "operator");
  const { dialog, press, confirm } = controls(page);
  await press("Mute");
  await dialog.getByLabel("Reason").fill(NAME);
  await expectSound(page, "muting");
  await confirm("Mute");
  await expectSound(page, "an account");
  for (const path of ["/accounts", "/moderation", "/moderation/reports", "/leaderboards"]) {
    await open(path, "operator");
    await expect(page.locator("main")).toContainText(NAME);
    await expectSound(page, path);
  }
  await open("/zones/club/roles", "operator");
  await expect(page.getByRole("group", { name: "Deny" })).toBeVisible();
  await expectSound(page, "roles");

  await page.emulateMedia({ colorScheme: "light" });
  for (const path of ["/leaderboards/club/laps", "/matchmaking", `/rooms/${room.id}`]) {
    await open(path, "viewer");
    await expect(page.locator("main")).toContainText(NAME);
    await expect(page.getByRole("button", { name: /^(Remove|Reset)/ })).toHaveCount(0);
    await expectSound(page, path);
  }
  await expect(page.locator("main")).toContainText(/Password.*Group cards.*Owner.*Spectators\s*1/);
  await expect(page.getByText("Code")).toHaveCount(0);
});
