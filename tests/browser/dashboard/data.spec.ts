// The data pages: finding what scripts have stored, and changing it while they run.

import { expect, goTo, test } from "./fixture.js";

const KEEPER = `function cmd_fill()
  for n = 1, 120 do store.set("players", string.format("p%03d", n), { gold = n, title = "Rank " .. n }) end
end
function cmd_get(room, user, args) return store.get("players", args.key) end
function cmd_set(room, user, args) store.set("players", args.key, args.value) end
`;

test.use({
  game: {
    files: {
      "zones/arcade.toml": "[room_types.hall]\nextension = 'keeper'\n",
      "extensions/keeper.lua": KEEPER,
    },
  },
});

test("an operator finds an entry, meets a conflict, and deletes", async ({ page, open, login }) => {
  const link = (name: string) => page.getByRole("main").getByRole("link", { name, exact: true });
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const draft = page.getByRole("textbox", { name: "Value", exact: true });
  // `fill` selects by script, which an editor that is just taking the focus may undo.
  const write = (text: string) => draft.press("ControlOrMeta+a").then(() => page.keyboard.insertText(text));
  const room = await (await login("arcade", "Ada")).joinType("hall");
  await open("/data", "operator");
  await link("arcade").click();
  await expect(page.getByText("Nothing is stored yet")).toBeVisible();
  await room.call("fill");
  await link("players").click();
  await button("Next").click();
  await expect(link("p051")).toBeVisible();
  await page.reload();
  await button("Previous").click();
  await expect(link("p001")).toBeVisible();
  await page.getByLabel("Key starts with").fill("p11");
  await expect(page.getByRole("row")).toHaveCount(11);
  await page.getByLabel("Search keys and values").fill("rank 117");
  await expect(page.getByRole("row")).toHaveCount(2);
  await link("p117").click();

  await button("Edit").click();
  await write('{\n"gold": 5,\n}');
  await button("Save").click();
  await expect(page.getByRole("alert")).toContainText("Line 3: trailing comma");
  await write('{"gold": 5}');
  await goTo(page, "Logs");
  await room.call("set", { key: "p117", value: { gold: 999 } });
  await page.goBack();
  await expect(page.getByRole("textbox", { name: "Stored now" })).toContainText("999");
  await expect(draft).toHaveText('{"gold": 5}');
  await draft.press("Control+Enter");
  await expect(page.getByRole("alert")).toContainText("Nothing was saved");
  await button("Replace it with the draft").click();
  await expect(page.getByRole("tree")).toContainText("gold");
  expect(await room.call("get", { key: "p117" })).toEqual({ gold: 5 });

  await button("Delete").click();
  await button("Delete entry").click();
  await expect(link("p001")).toBeVisible();
  expect(await room.call("get", { key: "p117" })).toBeFalsy();
  await button("Actions for this collection").click();
  await page.getByRole("menuitem", { name: "Delete collection" }).click();
  await page.getByLabel("to confirm").fill("players");
  await button("Delete collection").click();
  await expect(page.getByText("Deleted 119 entries.")).toBeVisible();
  await expect(page.getByText("Nothing is stored yet")).toBeVisible();

  await open("/data/arcade", "viewer");
  await expect(page.getByText("This is for operators and owners")).toBeVisible();
});

test("odd names and values pass through the browser unharmed", async ({ page, open, api }) => {
  const text = '{"__proto__":{"a":[],"b":{}},"big":9007199254740992,"bytes":{"$bytes":"/wA="},"whole":1.0}';
  const [collection, key] = ["", "../a/b?c&d#e %2F+é"];
  await open("/data/arcade/new");
  await page.getByLabel("Key").fill(key);
  await page.getByRole("textbox", { name: "Value" }).fill(text);
  await page.getByRole("button", { name: "Create entry" }).click();
  await expect(page.getByRole("tree")).toContainText("__proto__");
  await page.getByRole("link", { name: '""' }).click();
  await page.getByRole("link", { name: key }).click();
  await page.getByRole("button", { name: "Edit" }).click();
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText("Saved.")).toBeVisible();

  const stored = await api<{ text: string }>(
    `GET /api/data/arcade/entry?${new URLSearchParams({ collection, key })}`,
  );
  expect(stored.text.replace(/\s/g, "")).toBe(text);
});
