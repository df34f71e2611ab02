// A real-time world on the other pages: its keys, its script's rules, and test players in it.

import { expect, goTo, test } from "./fixture.js";
import { WORLD } from "./world.js";

test.use({ game: { files: WORLD } });

test("the room's form takes distances, a choice and a byte rate", async ({ page, open, api }) => {
  await open("/zones/world/rooms/void", "operator");
  await expect(page.getByRole("heading", { name: "Real time" })).toBeVisible();
  await expect(page.getByLabel("View radius")).toHaveAttribute("placeholder", "No limit");
  for (const bad of ["0", "1,5", "0,001", "far"]) {
    await page.getByLabel("View radius").fill(bad);
    await expect(page.getByText("Enter a number from 0.001 to 1,000,000,000."), bad).toBeVisible();
  }
  await page.getByLabel("View radius").fill("1,200.125");
  await page.getByLabel("Chat radius").fill("0.25");
  await page.getByLabel("User list").selectOption("visible");
  await page.getByLabel("Entity bytes a second").fill("8,000");
  await page.getByLabel("Entity bytes a second").press("Enter");
  await page.getByRole("dialog").getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByText("Unsaved changes")).toBeHidden();
  const { toml } = await api<{ toml: string }>("GET /api/zone-files/world");
  expect(toml).toContain(
    'view_radius = 1200.125\nchat_radius = 0.25\nuser_list = "visible"\nentity_bytes_per_second = 8000\n',
  );
});

test("an extension's page has its input and its entities' rules", async ({ page, open }) => {
  const part = (name: string) => page.getByRole("region", { name, exact: true });
  await open("/extensions/field/usage", "operator");
  await expect(part("Input")).toContainText(/dxnumber, -1 to 1firetrue or false, optional/);
  await expect(part("hero")).toContainText("Speed limit5 a second");
  await expect(part("hero").locator("tbody tr")).toHaveText([
    /ammoThe ownerNo/,
    /hatEveryonetext/,
    /xEveryonenumber/,
  ]);
  await expect(part("shot")).toContainText("By vx, vy, to within 0.5");
  await expect(part("trap")).toContainText("The team red");
});

test("a test player sends inputs, writes their entity and chats nearby", async ({
  page,
  open,
  login,
  server,
}) => {
  await open("/playground", "operator");
  await page.getByRole("button", { name: "Add player" }).click();
  await page.getByRole("dialog").getByLabel("Name").fill("Ann");
  await page.getByRole("button", { name: "Connect", exact: true }).click();
  const ann = page.getByRole("article", { name: "Ann" });
  const press = (name: string) => ann.getByRole("button", { name, exact: true }).click();
  const [reply, frames] = [
    ann.getByRole("status", { name: "Reply" }),
    ann.getByRole("region", { name: "Frames" }),
  ];
  await ann.getByLabel("Room to join").selectOption({ label: "field" });
  await press("Join");
  await expect(ann.getByRole("tree", { name: "Rules of field" })).toBeVisible();
  const room = await (await login("world", "Ben")).join("field");
  const hero = () => Object.values(room.view.entities).find(({ kind }) => kind === "hero");

  await ann.getByLabel("Request").selectOption("Send inputs");
  await ann.getByLabel("dx").fill("2");
  await press("Send");
  await expect(reply).toContainText(/bad_arguments.*dx/);
  await ann.getByLabel("dx").fill("0.5");
  await ann.getByLabel("For how many ticks").fill("6");
  await press("Send");
  await expect(ann.getByText("Input 6 is the last that has run.")).toBeVisible();
  await expect.poll(hero).toMatchObject({ x: 3 });
  await ann.getByLabel("Frames to show").selectOption("Inputs and acks");
  await expect(frames.getByRole("listitem").first()).toContainText("ack 6");

  await ann.getByLabel("Request").selectOption("Write an entity");
  await ann.getByLabel("hat", { exact: true }).fill("felt");
  await press("Write");
  await expect.poll(hero).toMatchObject({ hat: "felt" });
  await ann.getByLabel("x", { exact: true }).fill("900");
  await press("Write");
  await expect(reply).toContainText("too_fast");

  const heard: string[] = [];
  room.on("chat", ({ text }) => heard.push(text));
  await ann.getByLabel("Request").selectOption("Chat");
  for (const [text, reach] of [
    ["psst", "Only within 20"],
    ["hey", "Left out"],
  ] as const) {
    await ann.getByLabel("text", { exact: true }).fill(text);
    await ann.getByLabel("nearby").selectOption(reach);
    await press("Send");
    await expect(ann.getByRole("region", { name: "Chat and messages" })).toContainText(text);
  }
  await expect.poll(() => heard).toEqual(["hey"]);

  await ann.getByLabel("Frames to show").selectOption("No patches");
  await server.write("zones/world.toml", WORLD["zones/world.toml"].replace("= 100\n", "= 250\n"));
  await expect(frames.getByRole("listitem").first()).toContainText("rules");
  await ann.getByRole("treeitem", { name: "rules" }).click();
  await expect(ann.getByRole("tree", { name: "Rules of field" })).toContainText("view_radius: 250");

  await goTo(page, "Rooms");
  await page.getByRole("link", { name: "field" }).first().click();
  await page.getByRole("link", { name: /^Members/ }).click();
  await expect(page.locator('td[data-title="Speed violations"]')).toHaveText(["1", "0"]);
  await expect(page.locator('td[data-title="Queued inputs"]')).toHaveText(["0", "0"]);
});
