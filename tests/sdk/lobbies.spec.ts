// Lists of rooms, the ways in, and rooms that players own.

import type { RoomList, RoomListChange, RoomListing } from "../../sdk/typescript/src/index.js";
import { RESUMES, test } from "./club.js";
import { codeOf, expect, inBothDialects, next } from "./fixture.js";

const titlesOf = (rooms: RoomListing[]) => rooms.map(({ title }) => title);
const shown = (list: RoomList) => expect.poll(() => titlesOf(list.rooms));

inBothDialects(() => {
  test("a watched list follows its group until it is stopped", async ({ visit }) => {
    const [ann, bob] = [await visit("Ann"), await visit("Bob")];
    const first = await bob.createRoom("table", { title: "First", vars: { stakes: 5, secret: 1 } });
    const [list, twin] = [await ann.watchRooms("cards"), await ann.watchRooms("cards")];
    await expect
      .poll(() => list.rooms)
      .toMatchObject([{ id: first.id, owner: bob.user.id, vars: { stakes: 5 } }]);

    await twin.stop();
    await first.edit({ title: "Renamed" });
    await shown(list).toEqual(["Renamed"]);
    const changes: RoomListChange[] = [];
    list.on("change", (_rooms, change) => changes.push(change));
    await first.close();
    await shown(list).toEqual([]);
    expect(changes.at(-1)).toEqual({ changed: [], removed: [first.id] });
    expect(titlesOf(twin.rooms)).toEqual(["First"]);
  });

  test("a hidden room opens to its code and password, and its owner runs it", async ({ visit }) => {
    const [ann, bob] = [await visit("Ann"), await visit("Bob")];
    const room = await ann.createRoom("table", { hidden: true, password: "sesame", maxUsers: 3 });
    expect(room.info).toMatchObject({ owner: ann.user.id, hidden: true, has_password: true, max_users: 3 });
    const code = room.info?.code ?? "";
    expect(await codeOf(bob.join(room.id))).toBe("not_found");
    expect(await codeOf(bob.joinCode(code))).toBe("wrong_password");
    const bobs = await bob.joinCode(code, { password: "sesame" });
    expect(await codeOf(bobs.edit({ locked: true }))).toBe("denied");

    await room.edit({ owner: bob.user.id, maxUsers: 2, password: "", locked: true });
    expect(room.info).toEqual({ owner: bob.user.id, code, hidden: true, locked: true, max_users: 2 });
    const left = next((fn) => room.on("left", fn));
    await bobs.removeUser(ann.user.id, "My turn");
    expect(await left).toEqual([{ reason: "kicked", message: "My turn" }]);
  });
});

test("a spectator watches, and takes a seat", async ({ visit }) => {
  const [ann, bob] = [await visit("Ann"), await visit("Bob")];
  const { id } = await ann.createRoom("table");
  const room = await bob.join(id, { spectate: true });
  expect(room.me.spectator).toBe(true);
  expect(await codeOf(room.set({ vars: { bet: 1 } }))).toBe("denied");
  await room.switchSeat({ spectate: false });
  await expect.poll(() => room.me.spectator).toBeUndefined();
  await room.set({ vars: { bet: 1 } });
});

test("each way in takes a password, or a spectator's seat", async ({ visit }) => {
  const [ann, bob] = [await visit("Ann"), await visit("Bob")];
  const table = await ann.createRoom("table", { password: "sesame" });
  const way = { password: "sesame", spectate: true };
  for (const enter of [
    () => bob.join(table.id, way),
    () => bob.joinType("table", way),
    () => bob.joinCode(table.info?.code ?? "", way),
    () => table.edit({ password: "" }).then(() => bob.quickJoin({ type: "table", spectate: true })),
  ]) {
    const room = await enter();
    expect([room.id, room.me.spectator]).toEqual([table.id, true]);
    await room.leave();
  }
});

test("a player who does nothing leaves as idle", async ({ visit }) => {
  const room = await (await visit("Ann")).joinType("bench");
  expect(await next((fn) => room.on("left", fn))).toMatchObject([{ reason: "idle" }]);
});

test("rooms and users are listed by pages, and a list without a group has every room", async ({ visit }) => {
  const [ann, bob] = [await visit("Ann"), await visit("Bob")];
  const [first, second] = [await ann.createRoom("table"), await bob.createRoom("table")];
  expect(await ann.listRooms({ type: "table", limit: 1 })).toMatchObject([{ id: first.id }]);
  expect(await ann.listRooms({ type: "table", after: first.id })).toMatchObject([{ id: second.id }]);
  expect(await ann.findUsers({ limit: 1 })).toMatchObject([ann.user]);
  expect(await ann.findUsers({ after: ann.user.id })).toMatchObject([bob.user]);

  const all = await ann.watchRooms();
  await second.close();
  await expect.poll(() => all.rooms.map(({ name }) => name)).toEqual(["lobby", first.name]);
});

test("expressions find rooms and users, and pick a room to join", async ({ visit }) => {
  const [ann, bob, cy] = [await visit("Ann"), await visit("Bob"), await visit("Cy")];
  await ann.createRoom("table", { title: "Low", vars: { stakes: 1 } });
  const high = await bob.createRoom("table", { title: "High", vars: { stakes: 50 } });
  await bob.account.setProfile({ level: 9 });

  const where = ["and", ["vars.stakes", ">=", 10], ["not", ["title", "contains", "low"]]] as const;
  await expect.poll(async () => titlesOf(await cy.listRooms({ where }))).toEqual(["High"]);
  expect(await cy.findUsers({ where: ["profile.level", "in", [8, 9]] })).toEqual([
    { ...bob.user, role: "guest", profile: { level: 9 }, rooms: [high.id] },
  ]);
  expect((await cy.quickJoin({ group: "cards", where })).id).toBe(high.id);

  const none = { type: "table", where: ["vars.stakes", ">", 99] } as const;
  expect(await codeOf(cy.quickJoin(none))).toBe("not_found");
  expect(Object.keys((await cy.quickJoin({ ...none, orCreate: true })).view.users)).toEqual([cy.user.id]);
  // @ts-expect-error The type refuses what the server would.
  expect(await codeOf(cy.listRooms({ where: ["title", "resembles", "x"] }))).toBe("bad_request");
});

test("a room's history comes with the join, and again after a gap", async ({ visit, tunnel, whileAway }) => {
  const [ann, bob] = [await visit("Ann", { url: tunnel.url }), await visit("Bob")];
  const bobs = await bob.join("lobby");
  for (const text of ["one", "two", "three"]) await bobs.chat(text);
  const lobby = await ann.join("lobby");
  expect(lobby.history).toEqual(
    ["two", "three"].map((text) => ({ from: bob.user, text, at: expect.any(Number) })),
  );

  const renewed = next((fn) => lobby.on("history", fn));
  await whileAway(ann, "fresh", () => bobs.chat("four"));
  expect(await renewed).toEqual([lobby.history]);
  expect(lobby.history.map(({ text }) => text)).toEqual(["three", "four"]);
});

for (const resume of RESUMES) {
  test(`a watched list is right after a resume that is ${resume}`, async ({ visit, tunnel, whileAway }) => {
    const [ann, bob, cy] = [await visit("Ann", { url: tunnel.url }), await visit("Bob"), await visit("Cy")];
    const old = await bob.createRoom("table", { title: "Old" });
    const [list, witness] = [await ann.watchRooms("cards"), await cy.watchRooms("cards")];

    await whileAway(ann, resume, async () => {
      await old.close();
      await cy.createRoom("table", { title: "New" });
      await shown(witness).toEqual(["New"]);
    });
    await shown(list).toEqual(["New"]);
    await bob.createRoom("table", { title: "Later" });
    await shown(list).toEqual(["New", "Later"]);
  });
}
