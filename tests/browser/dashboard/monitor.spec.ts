// Watching rooms and users, and stepping in.

import type { Page } from "@playwright/test";

import { connect } from "../../../sdk/typescript/src/index.js";
import { Tunnel } from "../../sdk/tunnel.js";
import { expect, test } from "./fixture.js";

const ZONE = `extension = "door"

[rooms.lobby]

[room_types.table]
extension = "table"
`;

const DOOR = `
function on_start(zone) zone.state.guests = 0 end

function on_login(zone, user)
  zone.state.guests += 1
  user.profile.hat = "felt"
end
`;

const TABLE = `
function on_create(room)
  room.vars.pot = 10
  room.vars["__proto__"] = "plain"
  room.vars.pile = list()
  for i = 1, 250 do table.insert(room.vars.pile, "card " .. i) end
  room.state.answer = "swordfish"
  room:add_entity("stool", { legs = 3 })
  room:after(3600, "last_orders", { bell = "brass" })
end

function on_join(room, user)
  user.vars.chips = 5
  user.secret.card = "ace"
end

function last_orders() end
function cmd_raise(room) room.vars.pot += 1 return room.vars.pot end
function cmd_spill() error("the wine is spilt") end
`;

const HALLS = Array.from({ length: 60 }, (_, at) => `[rooms.hall-${at}]\n`).join("");

test.use({
  game: {
    files: {
      "zones/inn.toml": ZONE,
      "zones/halls.toml": HALLS,
      "extensions/door.lua": DOOR,
      "extensions/table.lua": TABLE,
    },
  },
});

const rows = (page: Page) => page.locator("tbody tr");
const tab = (page: Page, name: string) =>
  page.getByRole("navigation", { name: "Parts of this page" }).getByRole("link", { name });
const submit = (page: Page, name: string) =>
  page.getByRole("dialog").last().getByRole("button", { name, exact: true }).click();

test("rooms are paged, filtered and searched, by their URL", async ({ page, open, login }) => {
  await open("/rooms");
  await expect(rows(page)).toHaveCount(50);
  await page.getByRole("button", { name: "Next" }).click();
  await expect(rows(page)).toHaveCount(11);
  await page.getByLabel("Search by name or id").fill("HALL-5");
  await expect(page).toHaveURL(/\/rooms\?q=HALL-5$/);
  await page.getByLabel("Zone", { exact: true }).selectOption("inn");
  await page.getByRole("button", { name: "Clear the filters" }).click();
  await page.getByLabel("Extension", { exact: true }).selectOption("table");
  await expect(page.getByText("No open room matches")).toBeVisible();

  await (await login("inn", "Ann")).joinType("table");
  await expect(rows(page)).toHaveText([/table\.\d+.*inn.*1 \/ 100/]);
  await page.reload();
  await expect(rows(page)).toHaveCount(1);
});

test("an operator reads a room, mends its vars and closes it", async ({ page, open, login }) => {
  const room = await (await login("inn", "Ann")).joinType("table");
  await open(`/rooms/${room.id}`, "operator");
  const vars = page.getByRole("tree", { name: "Vars" });
  const dialog = page.getByRole("dialog");
  await expect(page.getByRole("tree", { name: "State" })).toContainText("swordfish");
  await expect(tab(page, "Snippet")).toBeHidden();

  await test.step("an edit overwrites no change unasked", async () => {
    await vars.getByRole("treeitem", { name: "pot" }).press("Enter");
    await dialog.getByLabel("Value").fill("ninety");
    await submit(page, "Save");
    await expect(dialog).toContainText("This is not JSON");
    await dialog.getByLabel("Value").fill("90");
    await room.call("raise");
    await submit(page, "Save");
    await expect(dialog).toContainText("It is now 11");
    await submit(page, "Save anyway");
    await expect(dialog).toBeHidden();
    expect(await room.call("raise")).toBe(91);
    await expect(vars).toContainText("pot: 91");
    await expect(vars).toContainText('__proto__: "plain"');
  });

  await test.step("a var is added and deleted", async () => {
    await page.getByRole("button", { name: "Add var" }).click();
    await dialog.getByLabel("Name").fill("pot");
    await dialog.getByLabel("Value").fill('{"deep": [1]}');
    await submit(page, "Add");
    await expect(dialog).toContainText("a var of that name already");
    await dialog.getByLabel("Name").fill("extra");
    await submit(page, "Add");
    await expect.poll(() => room.view.vars.extra).toEqual({ deep: [1] });
    await vars.getByRole("treeitem", { name: /^extra:/ }).press("Delete");
    await submit(page, "Delete");
    await expect.poll(() => room.view.vars.extra).toBeUndefined();
  });

  await test.step("an item far down a long list is reached and edited", async () => {
    await vars.getByRole("button", { name: "More of pile" }).click();
    await submit(page, "Next");
    await dialog.getByRole("treeitem", { name: '149: "card 150"' }).press("Enter");
    await dialog.getByLabel("Value").fill('"joker"');
    await submit(page, "Save");
    await expect.poll(() => (room.view.vars.pile as string[]).indexOf("joker")).toBe(149);
    await expect(dialog).toHaveCount(1);
    await submit(page, "Close");
  });

  await tab(page, "Members").click();
  await page.getByRole("button", { name: "{chips: 5}" }).click();
  await expect(dialog.getByRole("tree", { name: "Secret" })).toContainText('card: "ace"');
  await dialog.getByRole("treeitem", { name: "chips" }).press("Enter");
  await dialog.getByLabel("Value").fill("6");
  await submit(page, "Save");
  await expect.poll(() => Object.values(room.view.users)[0]?.vars.chips).toBe(6);
  await expect(dialog).toHaveCount(1);
  await submit(page, "Close");

  await tab(page, "Entities").click();
  await expect(rows(page)).toHaveText([/stool.*legs: 3/]);
  await tab(page, "Timers").click();
  await expect(rows(page)).toHaveText([/last_orders.*brass/]);
  await tab(page, "Handlers").click();
  await expect(rows(page).filter({ hasText: "cmd_raise" }).getByRole("cell").nth(1)).toHaveText("2");
  await expect(room.call("spill")).rejects.toMatchObject({ code: "script_error" });
  await expect(page.getByRole("link", { name: /extensions\/table\.lua:\d+/ })).toBeVisible();

  await page.getByRole("button", { name: "Close room" }).click();
  await submit(page, "Close room");
  await expect(page.getByText("This room has closed.")).toBeVisible();
  await page.reload();
  await expect(page.getByText("This room is not open")).toBeVisible();
});

test("an owner runs snippets, and a viewer only looks", async ({ page, open, login }) => {
  const room = await (await login("inn", "Ann")).joinType("table");
  await open(`/rooms/${room.id}?tab=snippet`);
  const editor = page.getByRole("textbox", { name: "Snippet" });
  const runs = page.getByRole("region", { name: "Runs" }).getByRole("listitem");
  await editor.fill('print("pot " .. room.vars.pot)\nroom.vars.pot = 0\nreturn room.state');
  await editor.press("Control+Enter");
  await expect(runs).toHaveText([/pot 10.*swordfish/]);
  await expect.poll(() => room.view.vars.pot).toBe(0);
  await editor.fill("local a = 1\nreturn room.state.no.such");
  await page.getByRole("button", { name: "Run" }).click();
  await expect(runs.first()).toContainText("Line 2");
  await runs.last().getByRole("button", { name: "Edit again" }).click();
  await expect(editor).toContainText("room.vars.pot = 0");

  await open("/zones/inn/script");
  await expect(page.getByRole("tree", { name: "State" })).toContainText("guests: 1");

  await open(`/rooms/${room.id}`, "viewer");
  await expect(page.getByRole("tree", { name: "Vars" })).toContainText("pot: 0");
  await expect(page.getByRole("region", { name: "State" })).toContainText("This is for operators");
  await expect(page.getByRole("button", { name: /Edit|Delete|Add var|Announce|Close room/ })).toHaveCount(0);
  await tab(page, "Members").click();
  await page.getByRole("button", { name: "{chips: 5}" }).click();
  await expect(page.getByRole("dialog").getByRole("heading", { level: 2 })).toHaveText([
    "Ann",
    "Vars",
    "Profile",
  ]);
});

test("a user is found, told something and kicked", async ({ page, open, login }) => {
  const [ann, ben] = [await login("inn", "<i>Ann</i>"), await login("halls", "Ben")];
  const heard: unknown[] = [];
  ann.on("message", ({ name, data }) => heard.push(["Ann", name, data]));
  ben.on("message", ({ name, data }) => heard.push(["Ben", name, data]));
  await ann.join("lobby");
  async function announce(text: string) {
    await page.getByRole("button", { name: "Announce" }).click();
    await page.getByRole("dialog").getByLabel("Text").fill(text);
    await submit(page, "Send");
    await expect(page.getByRole("dialog")).toBeHidden();
  }

  await open("/users?zone=halls", "operator");
  await expect(rows(page)).toHaveText([/Ben/]);
  await announce("Halls close at ten");
  await page.getByLabel("Zone", { exact: true }).selectOption("");
  await page.getByRole("link", { name: "<i>Ann</i>" }).click();
  await expect(page.getByRole("region", { name: "Connection" })).toContainText("127.0.0.1");
  await expect(page.getByRole("tree", { name: "Profile" })).toContainText("felt");
  await announce("Mind the step");
  await expect
    .poll(() => heard)
    .toEqual([
      ["Ben", "announcement", { text: "Halls close at ten" }],
      ["Ann", "announcement", { text: "Mind the step" }],
    ]);

  await page.getByRole("button", { name: "Actions for lobby" }).click();
  await page.getByRole("menuitem", { name: "Kick from the room" }).click();
  await submit(page, "Kick");
  await expect(page.getByText("In no room.")).toBeVisible();
  await page.getByRole("button", { name: "Kick" }).click();
  await submit(page, "Kick");
  await expect(page.getByText("This user has gone.")).toBeVisible();
  await expect(page.getByRole("button", { name: "Kick" })).toBeHidden();
});

test("a dropped user is marked until they resume", async ({ page, open, server }) => {
  const tunnel = await Tunnel.to(server.url);
  const ann = await connect({ url: tunnel.url, zone: "inn", name: "Ann" });
  const room = await ann.joinType("table");
  tunnel.block();

  await open("/users");
  await expect(rows(page)).toHaveText([/Ann.*Dropped/]);
  await open(`/rooms/${room.id}?tab=members`);
  await expect(rows(page)).toHaveText([/Ann.*Dropped/]);
  await rows(page).getByRole("link", { name: "Ann" }).click();
  await expect(page.getByText("Their connection is lost")).toBeVisible();

  tunnel.mend();
  await expect(page.getByText("Dropped")).toBeHidden();
  await ann.close();
  tunnel.close();
});

test("a persistent room sleeps, is woken, and is stranded without its script", async ({
  page,
  open,
  login,
  server,
}) => {
  await server.write(
    "zones/keep.toml",
    '[room_types.vault]\nextension = "table"\npersistent = true\nrecord = true',
  );
  await expect.poll(() => login("keep", "Probe").then(Boolean, () => false)).toBe(true);
  const room = await (await login("keep", "Ann")).joinType("vault");
  await room.call("raise");
  await open("/rooms?zone=keep", "operator");
  await expect(rows(page)).toHaveText([/vault.*Persistent.*Recorded/]);

  await room.leave();
  await expect(rows(page)).toHaveText([/Persistent.*Asleep/]);
  await page.getByRole("link", { name: room.name }).click();
  await page.getByRole("button", { name: "Wake" }).click();
  await expect(page.getByRole("tree", { name: "Vars" })).toContainText("pot: 11");

  await server.kill();
  await server.write("extensions/table.lua", "this is no Lua");
  await server.restart();
  await open(`/rooms/${room.id}`, "viewer");
  await (await login("keep", "Ben")).join(room.id).catch(() => undefined);
  await expect(page.getByText("This room cannot come back")).toBeVisible();
  await expect(page.getByText("Stranded", { exact: true })).toBeVisible();
  await expect(page.getByRole("button", { name: "Close room" })).toBeHidden();
});
