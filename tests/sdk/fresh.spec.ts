// Fresh resumes: after a gap, after a crash, and by a new client that has only the token.

import { codeOf, expect, inBothDialects, next, reaches, statesOf, storageOf, test } from "./fixture.js";

inBothDialects(() => {
  test("after a gap the views are renewed, and no call is sent twice", async ({ login, tunnel }) => {
    const ann = await login("Ann", { zone: "forgetful", url: tunnel.url });
    const bob = await login("Bob", { zone: "forgetful" });
    const [room, bobs] = [await ann.joinType("probe"), await bob.joinType("probe")];
    const [lobby, bobsLobby] = [await ann.join("lobby"), await bob.join("lobby")];
    await lobby.set({ roomVars: { same: [1], gone: 1, deep: { kept: 1, changed: 1 } } });
    const { me, view } = room;
    const { deep } = lobby.view.vars;
    const events: unknown[] = statesOf(ann);
    const patches: unknown[] = [];
    ann.on("missed", () => events.push("missed"));
    room.watch("vars.count", (count) => events.push(count));
    room.on("userLeft", (_id, { name }) => events.push(`${name} left`));
    lobby.on("change", (_view, patch) => patches.push(patch));

    tunnel.silence("down");
    const taken = codeOf(room.call("count", { by: 1 }));
    await next((fn) => bobs.onMessage("counted", fn));
    tunnel.silence("up");
    const untaken = codeOf(room.call("count", { by: 10 }));
    await bobs.call("shout", { bytes: 2000 });
    await bobs.leave();
    await bobsLobby.set({ roomVars: { gone: null, deep: { changed: 2 } } });
    tunnel.block();
    await reaches(ann, "reconnecting");
    const unsent = room.call("count", { by: 100 });
    tunnel.mend();

    expect(await Promise.all([taken, untaken, unsent])).toEqual(["outcome_unknown", "outcome_unknown", 101]);
    expect(events.slice(0, 4)).toEqual(["reconnecting: disconnected", "connected", "missed", "Bob left"]);
    expect(events.at(-1)).toBe(101);
    await lobby.chat("all there?");
    expect(patches).toEqual([{ vars: { gone: null, deep: { changed: 2 } } }]);
    expect(lobby.view.vars.deep).toBe(deep);
    expect(room.view).toBe(view);
    expect(room.view.users[ann.user.id]).toBe(me);

    await test.step("the next resume is exact again", async () => {
      events.length = 0;
      tunnel.silence("down");
      const reply = room.call("count", { by: 1 });
      tunnel.cut();
      expect(await reply).toBe(102);
      expect(events).toEqual(["reconnecting: disconnected", "connected", 102]);
    });
  });

  test("after a crash a persistent room goes on, and the others say that they are gone", async ({
    login,
    server,
  }) => {
    const [ann, bob] = [await login("Ann", { zone: "busy" }), await login("Bob", { zone: "busy" })];
    const [vault, probe] = [await ann.joinType("vault"), await ann.joinType("probe")];
    await bob.joinType("probe");
    await vault.call("count", { by: 5 });
    await vault.call("save");
    const missed = next((fn) => ann.on("missed", fn));
    const left = next((fn) => probe.on("left", fn));
    const closed = next((fn) => bob.on("close", fn));

    await server.restart("SIGKILL");

    await missed;
    expect(await left).toEqual([{ reason: "lost" }]);
    expect(await vault.call("count", { by: 1 })).toBe(6);
    expect(await closed).toMatchObject([{ code: "resume_expired" }]);
  });

  test("a new client takes over the seats, and hears all that follows their views", async ({ login }) => {
    const [ann, bob] = [await login("Ann", { zone: "busy" }), await login("Bob", { zone: "busy" })];
    const seats = [await ann.join("track"), await ann.joinType("probe"), await ann.joinType("vault")];
    const bobs = await bob.join("track");
    let isCounting = true;
    const counting = (async () => {
      while (isCounting) await bobs.call("count", { by: 1 });
    })();

    const heir = await login(undefined, { zone: "busy", resumeToken: ann.resumeToken });
    const track = heir.rooms.find(({ name }) => name === "track");
    const first = (track?.view.vars.count ?? 0) as number;
    const heard: unknown[] = [];
    track?.onMessage("counted", (count) => heard.push(count));
    expect(heir.rooms.map(({ id }) => id).sort()).toEqual(seats.map(({ id }) => id).sort());
    expect(heir.rooms.map(({ me }) => me.secret.word)).toEqual(seats.map(() => "for Ann"));

    await expect.poll(() => heard).toContain(first + 3);
    isCounting = false;
    await counting;
    const from = heard.indexOf(first + 1);
    expect(heard.slice(from, from + 3)).toEqual([first + 1, first + 2, first + 3]);
  });
});

test("a token that is forged or ended gives way to an ordinary login", async ({ login }) => {
  const ann = await login("Ann");
  await ann.close();
  for (const resumeToken of ["forged", ann.resumeToken]) {
    const client = await login("Ann", { resumeToken });
    expect(client.user.id).not.toBe(ann.user.id);
    expect(client.rooms).toEqual([]);
    await client.close();
  }
});

test("storage keeps a token for each name, and a copy of it wins only once", async ({ login }) => {
  const storage = storageOf();
  const ann = await login("Ann", { storage });
  await ann.join("lobby");
  const bob = await login("Bob", { storage });
  expect(bob.user.name).toBe("Bob");
  await bob.close();
  expect([...storage.items.values()]).toEqual([ann.resumeToken]);

  const copy = await login("Ann", { storage: storageOf(new Map(storage.items)) });
  await reaches(ann, "closed");
  expect(await codeOf(login("Ann", { storage }))).toBe("name_taken");
  expect([copy.state, copy.user, copy.rooms.length]).toEqual(["connected", ann.user, 1]);
});

test("storage that throws costs nothing else", async ({ login }) => {
  const refuse = () => {
    throw new Error("forbidden");
  };
  const ann = await login("Ann", { storage: { getItem: refuse, setItem: refuse, removeItem: refuse } });
  expect(await ann.call("echo", 1)).toBe(1);
});
