// Connections that fail, break, go silent or are merely quiet, and each way in which a client ends.

import { codeOf, expect, inBothDialects, next, reaches, refusal, statesOf, test } from "./fixture.js";

test("a server that is down or mute fails the connection", async ({ login, tunnel }) => {
  const { url } = tunnel;
  tunnel.admits = "silently";
  expect(await codeOf(login("Ann", { url, timeoutSeconds: 3 }))).toBe("connection_failed");
  tunnel.close();
  expect(await refusal(login("Ann", { url }))).toMatchObject({
    code: "connection_failed",
    message: expect.stringContaining(new URL(url).host),
  });
});

test("a silent link is noticed and replaced, while a quiet one is kept", async ({ login, tunnel }) => {
  const quiet = await login("Ann", { timeoutSeconds: 3 });
  const silent = await login("Bob", { url: tunnel.url, timeoutSeconds: 4 });
  const room = await silent.joinType("probe");
  const [quietStates, silentStates] = [statesOf(quiet), statesOf(silent)];

  tunnel.silence("down");
  expect(await room.call("count", { by: 1 })).toBe(1);

  expect(silentStates).toEqual(["reconnecting: timeout", "connected"]);
  expect(await room.call("count", { by: 1 })).toBe(2);
  expect(quietStates).toEqual([]);
});

test("a short stall is no drop", async ({ login, tunnel }) => {
  const [ann, bob] = [await login("Ann", { url: tunnel.url }), await login("Bob")];
  const [room, bobs] = [await ann.join("annex"), await bob.join("annex")];
  const states = statesOf(ann);
  tunnel.stall();
  const stalled = room.call("count", { by: 1 });
  expect(await bobs.call("count", { by: 10 })).toBe(10);
  tunnel.release();
  expect(await stalled).toBe(11);
  expect(states).toEqual([]);
});

test("attempts grow rarer, and end after reconnectSeconds", async ({ login, tunnel }) => {
  const ann = await login("Ann", { url: tunnel.url, reconnectSeconds: 1.5, transports: ["ws"] });
  const room = await ann.joinType("probe");
  const states = statesOf(ann);
  const left = next((fn) => room.on("left", fn));

  tunnel.silence();
  const sent = refusal(room.call("echo"));
  tunnel.block();
  await reaches(ann, "reconnecting");
  const unsent = refusal(room.call("echo"));

  expect(await sent).toMatchObject({ code: "outcome_unknown", cause: { code: "connection_failed" } });
  expect(await unsent).toMatchObject({ code: "disconnected", cause: { code: "connection_failed" } });
  expect(await left).toEqual([{ reason: "disconnected" }]);
  expect(states).toEqual(["reconnecting: disconnected", "closed: connection_failed"]);
  // At a steady first delay there would be thirty.
  expect(tunnel.arrivals.length).toBeLessThan(15);
});

test("with reconnectSeconds 0, a broken link is the end", async ({ login, tunnel }) => {
  const ann = await login("Ann", { url: tunnel.url, reconnectSeconds: 0 });
  const states = statesOf(ann);
  tunnel.silence();
  const pending = ann.call("echo");
  tunnel.cut();
  expect(await refusal(pending)).toMatchObject({ code: "outcome_unknown", cause: { code: "disconnected" } });
  expect(states).toEqual(["closed: disconnected"]);
});

test("close stops the attempts, even from a listener", async ({ login, tunnel }) => {
  const ann = await login("Ann", { url: tunnel.url });
  ann.on("state", () => ann.close());
  const states = statesOf(ann);
  const closed = next((fn) => ann.on("close", fn));
  tunnel.cut();
  expect(await closed).toEqual([undefined]);
  expect(states).toEqual(["reconnecting: disconnected", "closed"]);
});

test("a login that ended meanwhile closes the client", async ({ login, tunnel }) => {
  const ann = await login("Ann", { url: tunnel.url });
  const states = statesOf(ann);
  tunnel.block();
  await (await login("Ann", { resumeToken: ann.resumeToken })).close();
  tunnel.mend();
  await reaches(ann, "closed");
  expect(states).toEqual(["reconnecting: disconnected", "closed: resume_expired"]);
});

inBothDialects(() => {
  test("a kick and a takeover are final", async ({ login }) => {
    const [ann, bob] = [await login("Ann"), await login("Bob")];
    const states = [statesOf(ann), statesOf(bob)];
    ann.call("kick").catch(() => undefined);
    const heir = await login(undefined, { resumeToken: bob.resumeToken });
    await Promise.all([reaches(ann, "closed"), reaches(bob, "closed")]);
    expect(states).toEqual([["closed: kicked"], ["closed: replaced"]]);
    expect(heir.user).toEqual(bob.user);
    expect(await heir.call("echo", [1])).toEqual([1]);
  });
});
