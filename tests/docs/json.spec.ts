// The JSON samples. Two are requests that need no ids, and so can be sent as they stand.

import { connect, type RoomExpression } from "../../sdk/typescript/src/index.js";
import { ADMIN_TOKEN } from "../server.js";
import { expect, test } from "./live.js";
import { JSON_BLOCKS, sample } from "./pages.js";

test("all are well-formed", () => {
  for (const { id, text } of JSON_BLOCKS) expect(() => void JSON.parse(text), id).not.toThrow();
});

test("the match expression finds a public game of ctf", async ({ game }) => {
  const client = await connect({ url: game.url, zone: "lobbies" });
  for (const [title, mode] of [
    ["Open", "ctf"],
    ["A private one", "ctf"],
    ["Other", "tag"],
  ]) {
    await client.createRoom("skirmish", { title, vars: { mode } });
  }
  const where = JSON.parse(sample("json matchmaking.md#match-expressions")) as RoomExpression;
  expect(await client.listRooms({ where })).toMatchObject([{ title: "Open" }]);
  await client.close();
});

test("the edits apply to the zone file of the same page", async ({ game, request }) => {
  const url = `${game.adminUrl}/api/zone-files/arcade`;
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
  const { revision } = (await (await request.get(url, { headers })).json()) as { revision: string };
  const change = JSON.parse(sample("json zones.md#changing-a-zone-through-the-api")) as object;
  await expect(await request.put(url, { headers, data: { ...change, revision } })).toBeOK();
  expect(await game.read("zones/arcade.toml")).toContain("[rooms.garden]");
});
