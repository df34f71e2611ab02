// Test players, from the first login to the last frame.

import type { Locator, Page } from "@playwright/test";

import { expect, goTo, PASSWORD, test } from "./fixture.js";

const KEPT_PATCHES = 200;

const ZONE = `extension = "door"

[rooms.lobby]

[room_types.table]
extension = "table"
`;

const DOOR = `
function on_login(zone, user, data)
  if data and data.barred then fail("barred", "Not tonight") end
  user.profile.hat = data and data.hat
end

function cmd_greet(zone, user) return "Welcome, " .. user.name end
`;

const TABLE = `
function describe()
  return {
    options = { stakes = "integer?" },
    commands = {
      bet = {
        args = {
          chips = { type = "integer", min = 1, max = 500 },
          on = { one_of = { "red", "black" } },
          note = "text?",
          spot = { type = "map", optional = true, keys = { x = "number" } },
        },
      },
    },
  }
end

function on_create(room, options) room.vars.stakes = options.stakes end
function on_join(room, user) user.secret.card = "ace of " .. user.name end
function on_tick(room) room.vars.ticks = (room.vars.ticks or 0) + 1 end

function cmd_bet(room, user, args)
  room.vars.bet = args.chips .. " on " .. args.on
  return args
end

function cmd_spill(room) error("the wine is spilt") end
`;

test.use({
  game: { files: { "zones/inn.toml": ZONE, "extensions/door.lua": DOOR, "extensions/table.lua": TABLE } },
});

async function addPlayer(page: Page, name: string, data = ""): Promise<Locator> {
  await page.getByRole("button", { name: "Add player" }).click();
  await page.getByRole("dialog").getByLabel("Name").fill(name);
  await page.getByRole("dialog").getByLabel("Login data").fill(data);
  await page.getByRole("button", { name: "Connect", exact: true }).click();
  return page.getByRole("article", { name });
}

const press = (player: Locator, name: string) => player.getByRole("button", { name, exact: true }).click();
const view = (player: Locator) => player.getByRole("region", { name: "View" });
const reply = (player: Locator) => player.getByRole("status", { name: "Reply" });

async function choose(player: Locator, action: string): Promise<void> {
  await player.getByRole("button", { name: /^Actions for/ }).click();
  await player.page().getByRole("menuitem", { name: action }).click();
}

async function join(player: Locator, room: string): Promise<void> {
  await press(player, "Join a room");
  await player.getByLabel("Room to join").selectOption({ label: room });
  await press(player, "Join");
  await expect(view(player)).toBeVisible();
}

test("two players meet in a room, call its commands and read the frames", async ({ page, open, server }) => {
  await open("/playground", "operator");
  const ann = await addPlayer(page, "Ann", '{"hat": "felt"}');
  await ann.getByLabel("stakes").fill("25");
  await join(ann, "table");
  const ben = await addPlayer(page, "Ben");
  await join(ben, "table");
  await expect(view(ben)).toContainText("stakes: 25");

  await test.step("each sees the other's profile, and only their own secret", async () => {
    await view(ben).getByRole("treeitem", { name: "Ann" }).click();
    await expect(view(ben)).toContainText('hat: "felt"');
    await expect(view(ben)).toContainText("ace of Ben");
    await expect(view(ben)).not.toContainText("ace of Ann");
  });

  await test.step("a form comes from the shape, and the server has the last word", async () => {
    await ann.getByLabel("chips").fill("501");
    await press(ann, "Call");
    await expect(reply(ann)).toContainText(/bad_arguments.*chips/);
    await ann.getByLabel("chips").fill("7");
    await ann.getByLabel("on", { exact: true }).selectOption("black");
    await ann.getByLabel("spot.x").fill("-1.5");
    await press(ann, "Call");
    await expect(reply(ann)).toContainText("x: -1.5");
    await expect(reply(ann)).not.toContainText("note");
    await expect(view(ben)).toContainText('bet: "7 on black"');
  });

  await test.step("JSON and the form carry over to each other", async () => {
    await press(ann, "JSON");
    const json = ann.getByLabel("args as JSON");
    expect(JSON.parse(await json.inputValue())).toEqual({ chips: 7, on: "black", spot: { x: -1.5 } });
    await json.fill('{"chips": 9007199254740993}');
    await press(ann, "Call");
    await expect(ann).toContainText("too large to be exact");
    await json.fill('{"chips": 9, "on": "red"}');
    await press(ann, "Form");
    await expect(ann.getByLabel("chips")).toHaveValue("9");
  });

  await test.step("patches push no reply out of the frames", async () => {
    const ticks = async () => Number(/ticks: (\d+)/.exec(await view(ann).innerText())?.[1]);
    await expect.poll(ticks, { timeout: 60_000 }).toBeGreaterThan((await ticks()) + KEPT_PATCHES);
    const frames = ann.getByRole("region", { name: "Frames" });
    await frames.getByLabel("Frames to show").selectOption("Errors");
    await expect(frames.getByRole("listitem")).toHaveText([/bad_arguments.*s · \d+ B/]);
    await frames.getByLabel("Frames to show").selectOption("Sent");
    await frames.getByLabel("Search frames").fill("felt");
    await expect(frames.getByRole("listitem")).toHaveCount(1);
    await frames.getByRole("button", { name: "login" }).click();
    await expect(frames.getByRole("tree")).toContainText('hat: "felt"');
  });

  await test.step("a script error leads to the log, and the players are there on return", async () => {
    await ben.getByLabel("Request").selectOption("spill");
    await press(ben, "Call");
    await reply(ben).getByRole("link").click();
    await expect(page.getByRole("main")).toContainText("the wine is spilt");
    await server.write("extensions/table.lua", `${TABLE}\nfunction cmd_mop() return "dry" end`);
    await goTo(page, "Playground");
    await expect(ann.getByLabel("chips")).toHaveValue("9");
    await ben.getByLabel("Request").selectOption("mop");
    await press(ben, "Call");
    await expect(reply(ben)).toContainText('"dry"');
  });

  await press(ben, "Zone");
  await press(ben, "Call");
  await expect(reply(ben)).toContainText("Welcome, Ben");
});

test("a relay room takes set, relay, chat and raw frames", async ({ page, open }) => {
  await open("/playground?zone=inn");
  const [ann, ben] = [await addPlayer(page, "Ann"), await addPlayer(page, "Ben")];
  await join(ann, "table");
  await join(ann, "lobby");
  await join(ben, "lobby");
  async function send(request: string, fields: Record<string, string>) {
    await ann.getByLabel("Request").selectOption({ label: request });
    for (const [label, text] of Object.entries(fields))
      await ann.getByLabel(label, { exact: true }).fill(text);
    await press(ann, "Send");
  }

  await send("Set vars", { room_vars: '{"__proto__": {"a": 1}, "key": {"$bytes": "AQL/"}}' });
  await expect(view(ben)).toContainText("__proto__: 1 key {a: 1}");
  await expect(view(ben)).toContainText("key: 3 bytes 01 02 ff");
  await send("Set vars", { room_vars: '{"__proto__": {"a": null, "b": 2}, "key": {"c": 3}}' });
  await expect(view(ben)).toContainText("__proto__: 1 key {b: 2}");
  await expect(view(ben)).toContainText("key: 1 key {c: 3}");

  const heard = ben.getByRole("region", { name: "Chat and messages" });
  await send("Chat", { text: "<b>Evening</b>" });
  await expect(heard).toContainText("Ann <b>Evening</b>");
  await send("Relay a message", { name: "wave", data: "[1, 2]" });
  await expect(heard).toContainText("wave [1, 2]");
  await send("Raw frame", { "Frame, sent as it is": "{not json" });
  await expect(ann).toContainText("bad_request");

  await press(ann, "Leave");
  await expect(view(ben)).not.toContainText("Ann");
  await expect(view(ann)).toContainText("ticks");
});

test("players say why they went, come back in a click, and end at logout", async ({
  page,
  open,
  api,
  server,
}) => {
  const online = async () => (await api<{ items: { id: string }[] }>("GET /api/users")).items;
  await open("/playground");
  const barred = await addPlayer(page, "Cy", '{"barred": true}');
  await expect(barred).toContainText("Login refused. barred Not tonight");
  const ann = await addPlayer(page, "Ann");
  await join(ann, "table");

  await api(`POST /api/users/${(await online())[0]?.id}/kick`, { reason: "Too loud" });
  await expect(ann).toContainText(/Kicked\..*Too loud/);
  await press(ann, "Log in again");
  await expect(ann.getByRole("tree", { name: /View of table/ })).toBeVisible();
  await expect(ann.getByRole("button", { name: "Leave" })).toBeEnabled();

  await page.getByRole("button", { name: "Your account" }).click();
  await page.getByRole("menuitem", { name: "Log out" }).click();
  await expect.poll(online).toEqual([]);
  await page.getByLabel("Name").fill("owner");
  await page.getByLabel("Password").fill(PASSWORD);
  await page.getByRole("button", { name: "Log in" }).click();
  await expect(page.getByText("No test players in inn")).toBeVisible();

  const ben = await addPlayer(page, "Ben");
  await expect(ben).toContainText("Online");
  await server.kill("SIGKILL");
  await expect(ben).toContainText("Lost the server");
  await press(ben, "Resume");
  await expect(ben).toContainText("Could not reach the server");
});

test("a dropped player resumes with what they missed, or logs in again", async ({
  page,
  open,
  api,
  login,
}) => {
  const users = async () =>
    (await api<{ items: { id: string; connected: boolean }[] }>("GET /api/users?q=Ann")).items;
  const lobby = await (await login("inn", "Ben")).join("lobby");
  await open("/playground");
  const ann = await addPlayer(page, "Ann");
  await join(ann, "lobby");
  const id = (await users())[0]?.id;
  const heard = ann.getByRole("region", { name: "Chat and messages" }).getByRole("listitem");
  async function drop() {
    await choose(ann, "Drop the link");
    await expect.poll(users).toMatchObject([{ connected: false }]);
  }

  for (const text of ["one", "two"]) {
    await drop();
    await lobby.chat(text);
    await press(ann, "Resume");
    await expect(heard.first()).toHaveText(`Ben ${text}`);
    await ann.getByLabel("Request").selectOption({ label: "Chat" });
    await ann.getByLabel("text", { exact: true }).fill("back");
    await press(ann, "Send");
    await expect(heard.first()).toHaveText("Ann back");
  }
  await expect(heard).toHaveText(["Ann back", "Ben two", "Ann back", "Ben one"]);
  expect(await users()).toMatchObject([{ id, connected: true }]);

  await drop();
  await press(ann, "Log in again");
  await expect(ann.getByRole("button", { name: "Leave" })).toBeEnabled();
  expect(await users()).toMatchObject([{ id: expect.not.stringMatching(`^${id}$`), connected: true }]);

  await drop();
  await choose(ann, "Remove");
  await expect.poll(users).toEqual([]);
});

test.describe("with accounts, a queue and a board", () => {
  const zone = `[room_types.duel]
max_users = 3
ownable = true
[queues.quick]
room_type = "duel"
max_users = 2
[leaderboards.wins]
`;
  test.use({ game: { files: { "zones/inn.toml": zone } } });

  test("players register, come back as themselves, and are matched", async ({ page, open }) => {
    await open("/playground");
    await page.getByRole("button", { name: "Add player" }).click();
    await page.getByLabel("Name").fill("Ann");
    await page.getByRole("radio", { name: "A new account" }).check();
    await page.getByLabel("Password").fill(PASSWORD);
    await page.getByRole("button", { name: "Connect", exact: true }).click();
    const ann = page.getByRole("article", { name: "Ann" });
    await choose(ann.filter({ hasText: "Online" }), "Drop the link");
    await press(ann, "Resume");
    await expect(ann.locator("header")).toContainText("Onlineplayer");

    const ben = await addPlayer(page, "Ben");
    const id = await ben.locator("header").getByRole("link").innerText();
    await press(ben, "Zone");
    await ben.getByLabel("Request").selectOption("register");
    await ben.getByLabel("password").fill(PASSWORD);
    await press(ben, "Send");
    await expect(reply(ben)).toContainText("account: true");
    await choose(ben, "Drop the link");
    await press(ben, "Log in again");
    await expect(ben.locator("header")).toContainText(`Onlineplayer${id}`);
    await ben.getByLabel("Request").selectOption("leaderboard");
    await press(ben, "Send");
    await expect(reply(ben)).toContainText("total: 0");
    await ben.getByLabel("Request").selectOption("raw");
    await ben.getByLabel("Frame, sent as it is").fill('{"op": "create_room", "id": 99, "type": "duel"}');
    await press(ben, "Send");
    await press(ben, "Leave");

    await ann.getByLabel("Room to join").selectOption({ label: "quick (queue)" });
    await press(ann, "Queue");
    await press(ann, "Leave the queue");
    await expect(ann).not.toContainText("Waiting in");
    await press(ann, "Queue");
    await ann.getByRole("link", { name: "quick" }).click();
    await expect(page.getByText("A match starts at once with 2 players.")).toBeVisible();
    await goTo(page, "Playground");
    await ben.getByLabel("Room to join").selectOption({ label: "quick (queue)" });
    await press(ben, "Queue");
    await expect(view(ann)).toContainText("Ben");
    await expect(ann).not.toContainText("Waiting in");
  });
});

test.describe("in an empty game", () => {
  test.use({ game: {} });

  test("the page says what to do first", async ({ page, open, server }) => {
    await open("/playground");
    await expect(page.getByText("There is no zone to play in")).toBeVisible();
    await server.write("zones/bare.toml", "");
    await expect(page.getByRole("link", { name: "Add a room" })).toHaveAttribute("href", "/zones/bare");
    await open("/playground", "viewer");
    await expect(page.getByText("This is for operators and owners")).toBeVisible();
  });
});
