// Watching a room's machines as they run.

import type { Page } from "@playwright/test";

import { expectSound } from "./accessibility.js";
import { expect, test } from "./fixture.js";

const KIND = "<img src=x>";

const files = {
  "zones/castle.toml": `[rooms.keep]\nextension = "keep"\n`,
  "extensions/keep.lua": `
function on_create(room)
  room:set_behaviour(room, "day")
  room.state.guard = room:add_entity("${KIND}", { x = 0, y = 0 }, { behaviour = "guard" })
  for _ = 1, 30 do room:add_entity("slime", {}, { behaviour = "slime" }) end
end

function senses(room, entity) return entity.feels end
function cmd_feel(room, user, args) room.state.guard.feels = args.event end
function cmd_fire(room, user, args) room:fire(room.state.guard, args.event) end
function cmd_remove(room) room:remove_entity(room.state.guard) end
`,
  "extensions/keep/behaviours/day.toml": `[states.dawn]\ninitial = true\nlatency_ms = 3600000\n`,
  "extensions/keep/behaviours/guard.toml": `callback = "senses"
transitions = [
  { from = "patrol", to = "fight", events = ["foe"] },
  { from = "patrol", to = "eat", stackable = ["hungry"] },
]

[states]
patrol = { initial = true }
eat = { priority = 1 }
fight = { machine = "combo" }
`,
  "extensions/keep/behaviours/combo.toml": `transitions = [{ from = "jab", to = "swing", events = ["hit"] }]

[states]
jab = { initial = true }
swing = {}
`,
  "extensions/keep/behaviours/slime.toml": `max_active = 2\n[states.rest]\ninitial = true\ncredits = 2\n`,
};

test.use({ game: { files } });

const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();
const transitions = (page: Page) => region(page, "Last transitions").getByRole("listitem");

test("an operator follows an NPC from the map until it is gone", async ({ page, open, login }) => {
  const room = await (await login("castle", "Ann")).join("keep");
  const [chosen, states] = [region(page, "Chosen machine"), region(page, "Active states")];
  await open(`/rooms/${room.id}?tab=map`, "operator");
  await page.getByRole("application", { name: "Map of the entities" }).press("n");
  await page.getByRole("link", { name: "Watch guard" }).click();
  await expect(chosen.getByRole("heading", { level: 2 })).toContainText(KIND);
  await expect(states).toContainText(/patrol.*for \d/);

  await test.step("an interruption shows the stack, and its cause", async () => {
    await room.call("feel", { event: "hungry" });
    await expect(states.getByRole("listitem")).toHaveText([/^eat/, /^patrol.*suspended by hungry/]);
    await expect(chosen.getByRole("img", { name: /patrol.*suspended/ })).toBeVisible();
    await room.call("feel", {});
    await expect(transitions(page)).toHaveText([
      /eat → patrol.*ended/,
      /patrol → eat.*interrupted by hungry/,
    ]);
  });

  await test.step("a paused page stays as it was, and then shows the nested machine", async () => {
    // The room's own figures are polled less often than its machine, and are not paused.
    const polled = () => page.waitForResponse(/\/api\/rooms\/[^/]+$/);
    await press(page, "Pause");
    await polled();
    await room.call("fire", { event: "foe" });
    await polled();
    await expect(states).toContainText("patrol");
    await press(page, "Resume");
    await expect(states).toContainText(/fight.*jab/);
    await room.call("fire", { event: "hit" });
    await expect(transitions(page).first()).toContainText(/jab → swing.*on hit, in combo/);
    await expect(chosen).toContainText("inside fight");
    await expect(chosen.locator(".graph-state.active strong")).toHaveText(["fight", "swing"]);
    await expect(chosen.locator(".graph-label.taken")).toHaveText([/foe/, /hit/]);
    await page.setViewportSize({ width: 1280, height: 800 });
    await expectSound(page, "light and wide");
  });

  await room.call("remove");
  await expect(chosen.getByRole("status")).toContainText("is not in the room. This is how it last was.");
  await chosen.getByRole("link", { name: "Edit combo" }).click();
  await expect(page).toHaveURL(/extensions\/keep\/behaviours\?behaviour=combo/);
  await page.goBack();
  await expect(chosen).toContainText("Choose another machine");
});

test("the list is paged and filtered on a phone, and is not for viewers", async ({ page, open, login }) => {
  const room = await (await login("castle", "Ann")).join("keep");
  const [rows, states] = [region(page, "Machines").locator("tbody tr"), region(page, "Active states")];
  await page.setViewportSize({ width: 360, height: 800 });
  await page.emulateMedia({ colorScheme: "dark" });
  await open(`/rooms/${room.id}`);
  await page.getByRole("link", { name: "Behaviours 32" }).click();
  await expect(states).toContainText(/dawn.*held .* more/);

  await press(page, "All machines");
  await expect(rows.first()).toBeInViewport();
  await press(page, "Next");
  await expect(rows).toHaveCount(7);
  await rows.last().getByRole("button").click();
  await expect(states).toContainText(/rest.*2 credits/);
  await expect(states).toBeInViewport();
  await press(page, "patrol 1");
  await expect(rows).toHaveText([new RegExp(`${KIND}guardpatrol`)]);
  await rows.getByRole("button").click();
  await expect(states).toContainText("patrol");
  await expectSound(page, "dark and narrow");
  await press(page, "eat 0");
  await press(page, "Clear the filters");
  await expect(rows).toHaveCount(25);

  await open(`/rooms/${room.id}?tab=behaviours`, "viewer");
  await expect(page.getByText("This is for operators and owners")).toBeVisible();
});
