// The dashboard of a cluster of three nodes, reached through one that does not lead. The steps share the cluster.

import { connect } from "../../../sdk/typescript/src/index.js";
import type { Server } from "../../server.js";
import { Valkey } from "../../valkey.js";
import { Balancer } from "../balancer.js";
import { expectSound } from "./accessibility.js";
import { expect, goTo, test as base } from "./fixture.js";

const [LEAD, NEAR, FAR] = ["ash", "birch", "<img src=x>"];

const script = (points: number) => `function on_join(room, user) room.vars.guest = user.name end
function cmd_score(room, user)
  user.vars.score = (user.vars.score or 0) + ${points}
  print(user.name .. " has scored")
  return user.vars.score
end
function cmd_points() return ${points} end
`;
const FILES = {
  "zones/inn.toml": "room_types.table = { extension = 'darts', max_users = 2 }\nlimits.handler_ms = 5000\n",
  "extensions/darts.lua": script(1),
};

const test = base.extend<{
  valkey: Valkey;
  nodes: Record<"lead" | "near" | "far", Server>;
  balancer: Balancer;
}>({
  valkey: async ({}, use) => {
    const valkey = await Valkey.start();
    await use(valkey);
    await valkey.stop();
  },
  nodes: async ({ valkey, serve }, use) => {
    const start = (name: string) =>
      serve({ files: FILES, args: ["--cluster", valkey.url, "--node-name", name] });
    const lead = await start(LEAD);
    const [near, far] = await Promise.all([start(NEAR), start(FAR)]);
    for (const name of [NEAR, FAR])
      await expect.poll(() => lead.output).toContain(`the node ${name} has joined`);
    await use({ lead, near, far });
  },
  server: ({ nodes }, use) => use(nodes.near),
  balancer: async ({ nodes }, use) => {
    const balancer = await Balancer.open(nodes.far);
    await use(balancer);
    balancer.close();
  },
});

test("a cluster is watched, changed and drained through any node", async ({
  page,
  open,
  api,
  login,
  nodes,
  balancer,
  valkey,
}) => {
  const rows = page.locator("tbody tr");
  const row = (text: string) => rows.filter({ hasText: text });
  const cells = (title: string) => page.locator(`td[data-title="${title}"]`);
  const button = (name: string) => page.getByRole("button", { name, exact: true });

  // Each of three rooms goes to another node. Cy plays on the far one, and is connected to it.
  for (const name of ["Ada", "Bo", "Di"])
    await (await login("inn", name)).joinType("table", { create: true });
  const { items } = await api<{ items: { id: string; node: string }[] }>("GET /api/rooms");
  expect(items.map(({ node }) => node).sort()).toEqual([FAR, LEAD, NEAR]);
  const cy = await connect({ url: balancer.url, zone: "inn", name: "Cy" });
  const room = await cy.join(items.find(({ node }) => node === FAR)!.id);
  expect(await room.call("score")).toBe(1);

  await test.step("all nodes are listed, with a warning of Valkey's settings", async () => {
    await open("/nodes");
    await expect(cells("State")).toHaveText(["Serving", "Serving", "Serving"]);
    await expect(row("Lead")).toContainText(LEAD);
    await expect(page.getByText("In its configuration")).toContainText("appendfsync is everysec");
    await expectSound(page, "/nodes");
  });

  await test.step("users and rooms of all nodes are listed, and filtered by node", async () => {
    await row(FAR).getByTitle("The users on").click();
    await expect(cells("User")).toHaveText([/^Cy/]);
    await page.getByRole("combobox", { name: "Node" }).selectOption("All nodes");
    await expect(cells("Node")).toHaveCount(4);
    await expect(row("Ada")).toContainText(NEAR);
    await page.getByRole("link", { name: "Cy", exact: true }).click();
    await expect(page.getByRole("region", { name: "Connection" })).toContainText(FAR);

    await goTo(page, "Rooms");
    await expect(cells("Node")).toHaveCount(3);
    await page.getByRole("combobox", { name: "Node" }).selectOption(FAR);
    await expect(cells("Node")).toHaveText([FAR]);
  });

  await test.step("a room on another node shows its data and its log", async () => {
    await rows.getByRole("link").first().click();
    await expect(page.getByText(`Node ${FAR}`)).toBeVisible();
    await expect(page.getByRole("treeitem", { name: "guest" })).toContainText("Cy");
    await expect(page.locator(".logs-line", { hasText: "Cy has scored" })).toContainText(FAR);
  });

  await test.step("a script that is saved in the editor runs in that room", async () => {
    await page.getByRole("link", { name: "darts", exact: true }).first().click();
    await page.getByRole("textbox", { name: "darts.lua" }).fill(script(10));
    await button("Save").click();
    await expect.poll(() => room.call("points")).toBe(10);
  });

  await test.step("what is the lead's alone says so", async () => {
    await goTo(page, "Overview");
    await expect(page.getByRole("region", { name: "Memory" })).toContainText("the lead’s");
    await expect(page.getByRole("region", { name: "Store" })).toHaveCount(0);
    for (const name of ["Backups", "Settings"]) {
      await goTo(page, name);
      await expect(page.getByText(`the ${name.toLowerCase()} of the lead node, ${LEAD}.`)).toBeVisible();
    }
  });

  await test.step("a node is drained, and its player keeps their seat", async () => {
    balancer.target = nodes.near;
    await goTo(page, "Nodes");
    await button(`Drain ${FAR}`).click();
    await expect(page.getByRole("dialog")).toContainText("its 1 room and 1 user");
    await button("Drain node").click();
    await expect(rows).toHaveCount(2);
    await expect.poll(() => nodes.far.exitCode).toBe(0);
    expect(await room.call("score")).toBe(11);
  });

  await test.step("the lead is drained too, and the last node cannot be", async () => {
    await button(`Drain ${LEAD}`).click();
    await expect(page.getByRole("dialog")).toContainText("It is the lead");
    await button("Drain node").click();
    await expect(cells("Node")).toHaveText([new RegExp(`^${NEAR}Lead`)]);
    await expect(button(`Drain ${NEAR}`)).toBeDisabled();
    expect(await room.call("score")).toBe(21);
    await cy.close();
  });

  await test.step("when Valkey is down, the page names it", async () => {
    await valkey.stop();
    await expect(page.getByRole("alert").first()).toContainText("Valkey does not answer");
  });
});
