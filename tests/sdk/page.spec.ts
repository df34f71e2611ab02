// The bundle that the server serves, in a real browser.

import type * as Sdk from "../../sdk/typescript/src/index.js";
import { expect, inBothDialects, test } from "./fixture.js";

const MODULE = "/sdk/innkeep.js";

inBothDialects(() => {
  test("a page finds its own server, and plays", async ({ page, server, dialect }) => {
    await page.goto(server.url);
    const seen = await page.evaluate(
      async ([module, dialect]) => {
        const { connect } = (await import(module)) as typeof Sdk;
        const client = await connect({ zone: "test", dialect });
        const room = await client.joinType("probe", { options: { team: "red" } });
        const seated = await new Promise((resolve) => room.onMessage("seated", resolve));
        const bytes = (await room.call("echo", Uint8Array.of(1, 2))) as Uint8Array;
        await room.call("count", { by: 3 });
        await client.close();
        return { seated, bytes: [...bytes], vars: room.view.vars };
      },
      [MODULE, dialect] as const,
    );
    expect(seen).toEqual({ seated: { team: "red" }, bytes: [1, 2], vars: { count: 3 } });
  });
});

test("a tab whose timers fire once a minute keeps its link", async ({ page, server }) => {
  await page.clock.install();
  await page.goto(server.url);
  await page.clock.pauseAt(Date.now() + 3_600_000);
  const client = await page.evaluateHandle(async (module) => {
    const { connect } = (await import(module)) as typeof Sdk;
    return connect({ zone: "test" });
  }, MODULE);

  // Each jump fires a due timer once, as a browser does for a tab in the background.
  for (let minute = 0; minute < 5; minute++) await page.clock.fastForward("01:00");

  expect(await client.evaluate((client) => client.call("echo", "still here"))).toBe("still here");
});

test("a page tries again at once when it comes online or is shown", async ({ page, server, tunnel }) => {
  await page.clock.install();
  await page.goto(server.url);
  // With the page's timers standing still, nothing else can start an attempt.
  await page.clock.pauseAt(Date.now() + 3_600_000);
  const client = await page.evaluateHandle(
    async ([module, url]) => ((await import(module)) as typeof Sdk).connect({ url, zone: "test" }),
    [MODULE, tunnel.url] as const,
  );
  const state = () => client.evaluate((client) => client.state);

  const wakings = [
    () => dispatchEvent(new Event("online")),
    () => document.dispatchEvent(new Event("visibilitychange")),
  ];
  for (const wake of wakings) {
    tunnel.cut();
    await expect.poll(state).toBe("reconnecting");
    await page.evaluate(wake);
    await expect.poll(state).toBe("connected");
  }
});
