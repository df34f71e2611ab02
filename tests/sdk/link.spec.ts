// Connections that fail, break, go silent or are merely quiet.

import { codeOf, expect, inBothDialects, next, refusal, test } from "./fixture.js";

inBothDialects(() => {
  test("a server that is down or mute fails the connection", async ({ login, tunnel }) => {
    const { url } = tunnel;
    tunnel.silence();
    expect(await codeOf(login("Ann", { url, timeoutSeconds: 3 }))).toBe("connection_failed");
    tunnel.cut();
    const error = await refusal(login("Ann", { url }));
    expect(error).toMatchObject({
      code: "connection_failed",
      message: expect.stringContaining(new URL(url).host),
    });
  });

  test("a silent link is noticed, and every pending call is rejected", async ({ login, tunnel }) => {
    const ann = await login("Ann", { url: tunnel.url });
    const room = await ann.joinType("probe");
    const left = next((fn) => room.on("left", fn));
    const closed = next((fn) => ann.on("close", fn));

    tunnel.silence();
    const pending = [room.call("count", { by: 1 }), ann.join("lobby"), ann.ping()];

    expect(await Promise.all(pending.map(codeOf))).toEqual(pending.map(() => "outcome_unknown"));
    expect(await left).toEqual([{ reason: "disconnected" }]);
    expect(await closed).toMatchObject([{ code: "timeout" }]);
    expect(await codeOf(room.call("echo"))).toBe("disconnected");
  });

  test("a quiet link outlives a silent one that began later", async ({ login, tunnel }) => {
    const quiet = await login("Ann", { timeoutSeconds: 3 });
    const silent = await login("Bob", { url: tunnel.url, timeoutSeconds: 4 });
    tunnel.silence();
    await next((fn) => silent.on("close", fn));
    expect(await quiet.call("echo", [1])).toEqual([1]);
  });

  test("a broken link rejects what was pending", async ({ login, tunnel }) => {
    const ann = await login("Ann", { url: tunnel.url });
    const closed = next((fn) => ann.on("close", fn));
    tunnel.silence();
    const pending = ann.call("echo");
    tunnel.cut();
    expect(await refusal(pending)).toMatchObject({
      code: "outcome_unknown",
      cause: { code: "disconnected" },
    });
    expect(await closed).toMatchObject([{ code: "disconnected" }]);
  });

  test("the server's goodbye is the close event's error", async ({ login, server }) => {
    const ann = await login("Ann");
    const closed = next((fn) => ann.on("close", fn));
    await server.kill("SIGTERM");
    expect(await closed).toMatchObject([{ code: "shutting_down" }]);
  });
});
