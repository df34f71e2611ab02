// Logging in and out, and what a client does outside any room.

import { connect } from "../../sdk/typescript/src/index.js";
import { codeOf, expect, inBothDialects, next, refusal, test } from "./fixture.js";

inBothDialects(() => {
  test("a login gives the user and the limits, and its greeting waits for a listener", async ({ login }) => {
    const ann = await login("Ann", { data: { colour: "red" } });
    expect(await next((fn) => ann.on("message", fn))).toEqual([{ name: "welcome", data: { name: "Ann" } }]);
    expect(ann.user).toEqual({ id: expect.any(String), name: "Ann" });
    expect(ann.limits).toEqual({ messages_per_second: 120, message_bytes: 4096 });
    expect((await ann.join("lobby")).me.profile).toEqual({ colour: "red" });
    expect((await login()).user.name).toMatch(/^Guest \d+$/);
  });

  test("a refused login says why", async ({ login }) => {
    await login("Ann");
    expect(await codeOf(login("ANN"))).toBe("name_taken");
    expect(await codeOf(login("Bob", { zone: "nowhere" }))).toBe("not_found");
    const error = await refusal(login("Bob", { data: { unwelcome: true } }));
    expect(error).toMatchObject({ name: "InnkeepError", code: "unwelcome", message: "Not today" });
  });

  test("an address may be http or ws, with or without its path", async ({ login, server }) => {
    const ws = server.url.replace("http", "ws");
    for (const url of [`${server.url}/`, `${server.url}/ws`, ws, `${ws}/ws`, new URL(ws)]) {
      expect(await (await login(undefined, { url })).ping()).toBeGreaterThan(0);
    }
  });

  test("a call that names no room goes to the zone's script", async ({ login }) => {
    const ann = await login("Ann");
    expect(await ann.call("echo", { a: 1 })).toEqual({ a: 1 });
    expect(await codeOf(ann.call("missing"))).toBe("unknown_command");
  });

  test("rooms are listed and filtered", async ({ login }) => {
    const ann = await login("Ann");
    const { id, name } = await ann.joinType("probe");
    expect(await ann.listRooms({ type: "probe" })).toEqual([
      { id, name, type: "probe", users: 1, max_users: 2 },
    ]);
    expect(await ann.listRooms({ group: "open" })).toMatchObject([{ name: "lobby" }]);
    const all = await ann.listRooms();
    expect(all).toHaveLength(3);
    expect(await ann.listRooms({ after: all[0]?.id, limit: 1 })).toEqual([all[1]]);
  });

  test("private chat reaches both ends", async ({ login }) => {
    const [ann, bob] = [await login("Ann"), await login("Bob")];
    const heard = [ann, bob].map((client) => next((fn) => client.on("chat", fn)));
    await ann.chat(bob.user.id, "psst");
    const chat = { from: ann.user, to: bob.user.id, text: "psst" };
    expect(await Promise.all(heard)).toEqual([[chat], [chat]]);
  });

  test("close logs out, after what was sent before it, and frees the name", async ({ login }) => {
    const [ann, bob] = [await login("Ann"), await login("Bob")];
    const [room, bobs] = [await ann.join("annex"), await bob.join("annex")];
    const events: unknown[] = [];
    room.on("left", ({ reason }) => events.push(reason));
    ann.on("close", (error) => events.push(error ?? "closed"));
    const gone = next((fn) => bobs.onMessage("gone", fn));

    room.send("count", { by: 1 });
    await Promise.all([ann.close(), ann.close()]);

    expect(events).toEqual(["left", "closed"]);
    expect((await login("Ann")).user.id).not.toBe(ann.user.id);
    expect((await gone)[0]).toEqual({ name: "Ann", reason: "left" });
    expect(bobs.view.vars.count).toBe(1);
    expect(await codeOf(ann.ping())).toBe("disconnected");
    expect(await codeOf(room.call("echo"))).toBe("disconnected");
  });
});

test("options that cannot work are refused in words", async ({ server }) => {
  expect((await refusal(connect({ zone: "test" }))).message).toContain("needs a `url`");
  for (const url of ["localhost:8080", "not a URL"]) {
    expect((await refusal(connect({ url, zone: "test" }))).message).toContain("is not an http");
  }
  expect(await codeOf(connect({ url: server.url, zone: "test", timeoutSeconds: 0 }))).toBe("bad_request");
  expect(await codeOf(connect({ url: server.url, zone: "test", reconnectSeconds: NaN }))).toBe("bad_request");
});
