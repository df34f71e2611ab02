// Configuring zones in the browser: what reaches the file, and what the players then see.

import { expect, test } from "./fixture.js";

const FILE = "zones/arcade.toml";
const ARCADE = `# Our arcade
max_users = 50 # for now

[rooms.lobby]
settings = { speed = 5.0, key = "hunter2" }
`;

test.use({ game: { files: { [FILE]: ARCADE, "extensions/duel.lua": "" } } });

test("a zone is made, furnished, closed for maintenance, copied and deleted", async ({
  page,
  open,
  login,
  api,
}) => {
  const dialog = page.getByRole("dialog");
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  const confirm = (name: string) => dialog.getByRole("button", { name, exact: true }).click();
  const choose = async (subject: string, name: string) => {
    await press(`Actions for ${subject}`);
    await page.getByRole("menuitem", { name }).click();
  };

  await open("/zones", "operator");
  await press("New zone");
  await dialog.getByLabel("Name").fill("ARCADE");
  await confirm("Create zone");
  await expect(dialog).toContainText("That name is taken by zones/arcade.toml");
  await dialog.getByLabel("Name").fill("Café 2");
  await confirm("Create zone");
  await page.getByRole("link", { name: "Add one" }).click();
  await press("Add room type");
  await dialog.getByLabel("Name").fill("match");
  await dialog.getByLabel("Script").selectOption("duel");
  await confirm("Add room type");

  await page.getByLabel("Seats", { exact: true }).fill("0");
  await expect(page.getByText("Enter a whole number from 1 to 100,000.")).toBeVisible();
  await page.getByLabel("Seats", { exact: true }).fill("2");
  await page.getByLabel("Seats", { exact: true }).press("Enter");
  await confirm("Save");
  await expect(page.getByText("Unsaved changes")).toBeHidden();
  await (await login("Café 2", "Ann")).joinType("match");

  await choose("match", "Duplicate");
  await confirm("Duplicate");
  await choose("match-copy", "Rename");
  await dialog.getByLabel("Name").fill("final");
  await confirm("Review");
  await confirm("Rename");
  await expect(page.getByRole("heading", { name: "final", exact: true })).toBeVisible();
  await expect(page.getByLabel("Seats", { exact: true })).toHaveValue("2");
  await choose("final", "Delete");
  await confirm("Delete");
  await choose("match", "Disable");
  await expect(dialog).toContainText("1 room of the type match, with 1 player, will play on until empty");
  await confirm("Disable");
  await expect(page.getByRole("row", { name: "match" })).toContainText("Disabled");
  expect(await api("GET /api/zone-files/Café%202")).toMatchObject({
    toml: '[room_types.match]\nextension = "duel"\nmax_users = 2\nenabled = false\n',
  });

  await press("Maintenance");
  await dialog.getByLabel("Message").fill("Back <b>soon</b>");
  await confirm("Begin maintenance");
  await expect(page.locator("q")).toHaveText("Back <b>soon</b>");
  await expect(login("Café 2", "Bob")).rejects.toMatchObject({ code: "maintenance" });
  await press("End maintenance");
  await expect(page.getByText("Running", { exact: true })).toBeVisible();

  await choose("Café 2", "Disable");
  await expect(dialog).toContainText("disconnects 1 player and closes 1 room");
  await confirm("Disable");
  await press("Enable");
  await expect(page.getByText("Running", { exact: true })).toBeVisible();
  await choose("Café 2", "Duplicate");
  await confirm("Duplicate");
  await choose("Café 2-copy", "Delete");
  await confirm("Delete zone");
  await expect(page.getByRole("table").getByRole("link")).toHaveText(["Café 2", "arcade"]);
});

test("a form follows the file until it is edited, and then loses nothing to a conflict", async ({
  page,
  open,
  server,
  api,
}) => {
  const [seats, group] = [
    page.getByLabel("Seats", { exact: true }),
    page.getByLabel("Group", { exact: true }),
  ];
  await open("/zones/arcade/rooms/lobby");
  await expect(seats).toHaveAttribute("placeholder", "100");
  await server.write(FILE, `${ARCADE}max_users = 7\n`);
  await expect(seats).toHaveValue("7");

  await page.getByRole("button", { name: "Reset max_users" }).click();
  await page.getByRole("textbox", { name: "Script settings" }).fill('{ "speed": 6, "key": "hunter2" }');
  const theirs = `${ARCADE.replace("hunter2", "theirs")}group = "town" # new\n`;
  await server.write(FILE, `${theirs}max_users = 7\n`);
  await expect(page.getByRole("region", { name: "Conflict" })).toContainText('group = "town"');
  await page.reload();
  await page.getByRole("button", { name: "Keep my changes" }).click();
  await expect(group).toHaveValue("town");
  await page.getByRole("button", { name: "Review and save" }).click();
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByText("Unsaved changes")).toBeHidden();
  expect(await api("GET /api/zone-files/arcade")).toMatchObject({ toml: theirs.replace("5.0", "6.0") });

  await group.fill("mine");
  await server.write(FILE, "");
  await page.getByRole("button", { name: "Keep my changes" }).click();
  await page.getByRole("button", { name: "Review and save" }).click();
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByText("Unsaved changes")).toBeHidden();
  expect(await api("GET /api/zone-files/arcade")).toMatchObject({
    values: { rooms: { lobby: { group: "mine", settings: { speed: 6 } } } },
  });
});

test("a broken file is mended as text, with its faults shown on the way", async ({
  page,
  open,
  server,
  login,
}) => {
  await open("/zones/arcade");
  await (await login("arcade", "Ann")).join("lobby");
  await server.write(FILE, "\nmax_users = \n");
  await page.getByRole("link", { name: `${FILE}:2` }).click();
  const [editor, bar] = [
    page.getByRole("textbox", { name: FILE }),
    page.getByRole("region", { name: "Unsaved changes" }),
  ];
  const retype = async (text: string) => {
    await editor.press("Control+a");
    await editor.press("Delete");
    await editor.pressSequentially(text);
  };
  await retype("max_user = 5");
  await expect(bar).toContainText("Line 1: unknown key max_user; did you mean max_users?");
  await retype("max_users = 5");
  await expect(bar).toContainText("The room lobby closes, which puts out 1 player");

  await page.getByRole("link", { name: "Limits" }).click();
  await page.getByRole("link", { name: "Go to them" }).click();
  await editor.press("Control+s");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByRole("alert")).toBeHidden();
  await page.getByRole("link", { name: "Summary" }).click();
  await expect(page.getByText("1 of 5")).toBeVisible();
  await expect(page.getByLabel("Address", { exact: true })).toHaveText(server.url);
});

test("a viewer reads the keys, but not the settings or the text", async ({ page, open }) => {
  await open("/zones/arcade/settings", "viewer");
  await expect(page.getByLabel("Players at once")).toHaveValue("50");
  await expect(page.getByLabel("Players at once")).toBeDisabled();
  await expect(page.getByRole("main").getByRole("button")).toHaveCount(0);
  await expect(page.getByText("Script settings")).toBeHidden();
  await open("/zones/arcade/toml", "viewer");
  await expect(page.getByText("This is for operators and owners")).toBeVisible();
});

test.describe("names with two spaces running", () => {
  test.use({ game: { files: { "zones/old  inn.toml": "", "extensions/tic  tac.lua": "" } } });

  test("are chosen from lists as they are", async ({ page, open, server }) => {
    const dialog = page.getByRole("dialog");
    await open("/zones/old  inn/rooms");
    await page.getByRole("button", { name: "Add room type" }).click();
    await dialog.getByLabel("Name").fill("match");
    await dialog.getByLabel("Script").selectOption({ index: 1 });
    await dialog.getByRole("button", { name: "Add room type" }).click();
    await expect.poll(() => server.read("zones/old  inn.toml")).toContain('"tic  tac"');

    await open("/extensions/tic  tac");
    await page.getByRole("button", { name: "Attach to a zone" }).click();
    await dialog.getByRole("textbox", { name: "Name" }).fill("rematch");
    await dialog.getByRole("button", { name: "Attach", exact: true }).click();
    await expect.poll(() => server.read("zones/old  inn.toml")).toContain("rematch");
  });
});
