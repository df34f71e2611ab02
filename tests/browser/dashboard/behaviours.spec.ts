// The Behaviours tab: the picture of a behaviour, and the editor, as a designer uses them.

import { readdir } from "node:fs/promises";

import type { Page } from "@playwright/test";

import { expectSound } from "./accessibility.js";
import { expect, test } from "./fixture.js";

const FOLDER = "extensions/keep/behaviours";

const GUARD = `field = "state"

# Where he spends the night.
[states.watch]
initial = true
action = "look"

[states.chase]

[states.flee]

[[transitions]]
from = "watch"
to = "chase"
events = ["noise"]

[[transitions]]
from = "chase"
to = "flee"
events = ["hurt"]

[[transitions]]
from = "chase"
to = "watch"
events = ["calm"]
`;

const SENTRY = `<FSM_Machine>
  <FSMtype Probabilistic="YES">INERTIAL</FSMtype>
  <FSMid>Sentry</FSMid>
  <Fsm>
    <States>
      <State Initial="YES"><S_Name>STAND</S_Name><S_Action>look</S_Action><S_Latency>500</S_Latency></State>
      <State Initial="NO"><S_Name>RUN</S_Name></State>
    </States>
    <Transitions>
      <Transition>
        <T_Origin>STAND</T_Origin>
        <T_Destination>RUN</T_Destination>
        <Probability>35</Probability>
        <Events><Event><ID>ALARM</ID><Type>BASIC</Type></Event></Events>
      </Transition>
    </Transitions>
  </Fsm>
</FSM_Machine>
`;

const SCRIPT = `
function describe()
  return { behaviours = { phases = {
    states = { { name = "<img src=x>", initial = true, machine = "guard" }, { name = "over", priority = 2 } },
    transitions = {
      { from = "<img src=x>", to = "over", stackable = { "bell" }, guard = "is_late" },
      { from = "<img src=x>", to = "<img src=x>", after_ms = 1500, action = "look" },
    },
  } } }
end
function on_create(room) room.state.guard = room:add_entity("guard", {}, { behaviour = "guard" }) end
function cmd_fire(room, user, args) room:fire(room.state.guard, args.event) end
function look() end
function is_late() return true end
`;

test.use({
  game: {
    files: {
      "zones/castle.toml": "[rooms.yard]\nextension = 'keep'\n",
      "extensions/keep/main.lua": SCRIPT,
      [`${FOLDER}/guard.toml`]: GUARD,
      [`${FOLDER}/sentry.xml`]: SENTRY,
    },
  },
});

const pathOf = (behaviour: string) => `/extensions/keep/behaviours?behaviour=${behaviour}`;
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const field = (page: Page, name: string) => page.getByLabel(name, { exact: true });
/** A state or a transition in the picture, by the start of its name. */
const drawn = (page: Page, name: string) =>
  page.getByRole("group", { name: "The behaviour" }).getByRole("button", { name: new RegExp(`^${name}\\b`) });

/** Waits for the dialog to go, since the page behind it takes no typing until then. */
async function confirm(page: Page, name: string): Promise<void> {
  await page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
  await expect(page.getByRole("dialog")).toBeHidden();
}

async function save(page: Page): Promise<void> {
  await button(page, "Save").click();
  await expect(button(page, "Discard")).toBeHidden();
}

test("a live NPC follows a transition that is edited, and one that is drawn", async ({
  page,
  open,
  login,
  server,
}) => {
  const room = await (await login("castle", "Ada")).join("yard");
  const state = () => Object.values(room.view.entities)[0]?.state;
  await expect.poll(state).toBe("watch");
  await open(pathOf("guard"));

  await drawn(page, "From watch to chase").click();
  await field(page, "To").selectOption("flee");
  await field(page, "Event 2").fill("ghost");
  await expect(drawn(page, "From watch to flee, noise, ghost")).toBeVisible();
  await expect(drawn(page, "State chase")).toHaveAccessibleName(/reach/);
  await save(page);
  await room.call("fire", { event: "ghost" });
  await expect.poll(state).toBe("flee");

  await button(page, "Draw a transition from flee").dragTo(drawn(page, "State chase"));
  await page.keyboard.type("cornered");
  await page.keyboard.press("Control+s");
  await expect(button(page, "Discard")).toBeHidden();
  await room.call("fire", { event: "cornered" });
  await expect.poll(state).toBe("chase");
  expect(await server.read(`${FOLDER}/guard.toml`)).toContain("# Where he spends the night.\n[states.watch]");
});

test("a behaviour is made by keyboard, with a fault on the way, and is undone and deleted", async ({
  page,
  open,
  api,
}) => {
  await open(pathOf("guard"));
  await button(page, "New behaviour").click();
  await field(page, "Name").fill("cat");
  await confirm(page, "Create");
  await expect(drawn(page, "State idle, initial")).toBeVisible();

  await button(page, "Add state").press("Enter");
  await page.keyboard.type("idle");
  await expect(page.getByText("Another state has that name.")).toBeVisible();
  await page.keyboard.type("r");
  for (const event of ["fish", "milk"]) {
    await button(page, "Draw a transition from idle").press("Enter");
    await drawn(page, "State idler").press("Enter");
    await page.keyboard.type(event);
  }
  await button(page, "Move transition 2 earlier").press("Enter");

  await test.step("a fault shows on its transition, and holds back the save", async () => {
    await field(page, "Guard").pressSequentially("is_lte");
    await expect(drawn(page, "From idle to idler, milk")).toHaveAccessibleName(/is_late/);
    await expect(drawn(page, "From idle to idler, fish")).not.toHaveAccessibleName(/is_late/);
    await page.keyboard.press("Control+s");
    await expect(page.getByRole("alert").filter({ hasText: "Not saved" })).toBeVisible();
    await expectSound(page, "a fault");
    await page.keyboard.press("Control+z");
    await expect(field(page, "Guard")).toHaveValue("");
    await field(page, "Chance (%)").pressSequentially("12.5");
    await expect(page.getByText("It would load")).toBeVisible();
  });

  await drawn(page, "State idler").click();
  await field(page, "Name").fill("eat");
  await drawn(page, "State eat").press("Delete");
  await expect(drawn(page, "From")).toHaveCount(0);
  await button(page, "Undo").click();
  await page.reload();
  await save(page);
  expect(await api("GET /api/extensions/keep/behaviours/cat")).toMatchObject({
    definition: {
      states: [{ name: "idle", initial: true }, { name: "eat" }],
      transitions: [
        { from: "idle", to: "eat", events: ["milk"], chance: 12.5 },
        { from: "idle", to: "eat", events: ["fish"] },
      ],
    },
  });

  await button(page, "Actions for the behaviour cat").click();
  await page.getByRole("menuitem", { name: "Delete behaviour" }).click();
  await confirm(page, "Delete");
  await expect(page.getByRole("navigation", { name: "Behaviours" }).getByRole("link")).toHaveText([
    /guard/,
    /phases/,
    /sentry/,
  ]);
});

test("XML is converted, and a change by hand to the TOML is then a conflict", async ({
  page,
  open,
  server,
}) => {
  await open(pathOf("sentry"));
  await drawn(page, "From STAND to RUN, ALARM, 35% chance").click();
  await expect(field(page, "Chance (%)")).toBeDisabled();
  await button(page, "Convert to TOML").click();
  await confirm(page, "Convert");
  await field(page, "Chance (%)").fill("80");
  await expect(drawn(page, "State STAND, initial, do: look, holds 500 ms")).toBeVisible();
  expect((await readdir(`${server.dir}/${FOLDER}`)).sort()).toEqual(["guard.toml", "sentry.toml"]);

  const file = `${FOLDER}/sentry.toml`;
  await server.write(file, (await server.read(file)).replace("ALARM", "SIREN"));
  await button(page, "Compare").click();
  await expect(page.getByRole("dialog")).toContainText("SIREN");
  await confirm(page, "Keep mine");
  await save(page);
  expect(await server.read(file)).toMatch(/ALARM[^]*chance = 80/);

  await server.write(file, "[states.STAND\n");
  await expect(page.getByRole("link", { name: "Open as text" })).toHaveAttribute(
    "href",
    /sentry\.toml&line=1$/,
  );
});

test("what the script builds is read-only, as is everything for an operator, on a dark phone too", async ({
  page,
  open,
}) => {
  await page.setViewportSize({ width: 360, height: 800 });
  await page.emulateMedia({ colorScheme: "dark" });
  await open(pathOf("phases"));
  await expect(drawn(page, "From <img src=x> to <img src=x>, after 1.5 s, do: look")).toBeVisible();
  await drawn(page, "From <img src=x> to over, stackable bell, if is_late").click();
  await expect(field(page, "Guard")).toBeDisabled();
  await expect(button(page, "Add state")).toBeHidden();
  await expectSound(page, "built by the script");
  await page.getByRole("group", { name: "The behaviour" }).getByRole("link", { name: "guard" }).click();
  await expect(button(page, "Add state")).toBeVisible();

  await open(pathOf("guard"), "operator");
  await drawn(page, "State watch").press("Enter");
  await page.keyboard.press("Delete");
  await expect(field(page, "Action at each step")).toHaveValue("look");
  await expect(field(page, "Action at each step")).toBeDisabled();
  await expect(page.getByRole("button", { name: /^(Save|Draw|New behaviour)/ })).toHaveCount(0);
});
