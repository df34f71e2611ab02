// Reading leaderboards, and submitting to them.

import type { BoardQuery } from "../../sdk/typescript/src/index.js";
import { befriend, test } from "./club.js";
import { codeOf, expect, inBothDialects } from "./fixture.js";

inBothDialects(() => {
  test("a board is read from the top, around oneself and among friends", async ({ signUp }) => {
    const [ann, bob, cy] = [await signUp("Ann"), await signUp("Bob"), await signUp("Cy")];
    await befriend(ann, cy);
    await ann.leaderboards.submit("points", 10);
    await bob.leaderboards.submit("points", 20.5);
    expect(await cy.leaderboards.submit("points", 30)).toMatchObject({ ...cy.user, rank: 1, score: 30 });

    const names = async (query: BoardQuery) =>
      (await bob.leaderboards.read("points", query)).entries.map(({ name }) => name);
    expect(await names({ offset: 1, limit: 1 })).toEqual(["Bob"]);
    expect(await names({ view: "around", limit: 3 })).toEqual(["Cy", "Bob", "Ann"]);
    expect(await ann.leaderboards.read("points", { view: "friends" })).toMatchObject({
      entries: [{ rank: 1 }, { rank: 3 }],
      own: { rank: 3, score: 10 },
    });
    expect(await bob.leaderboards.read("points")).toMatchObject({ total: 3, own: { score: 20.5 } });
  });
});

test("a script's board takes no score from a client, and its entries have data", async ({ visit }) => {
  const ann = await visit("Ann");
  expect(await codeOf(ann.leaderboards.submit("laps", 1))).toBe("denied");
  await ann.call("lap", { seconds: 61.25 });
  const entry = { ...ann.user, rank: 1, score: 61.25, at: expect.any(Number), data: { car: "red" } };
  expect(await ann.leaderboards.read("laps")).toEqual({ entries: [entry], total: 1, own: entry });
  expect(await codeOf(ann.leaderboards.read("no such board"))).toBe("not_found");
});

test("a weekly board says when it resets, and keeps its weeks apart", async ({ visit }) => {
  const { leaderboards } = await visit("Ann");
  expect(await leaderboards.read("weekly")).toEqual({ entries: [], total: 0, resets_at: expect.any(Number) });
  await leaderboards.submit("weekly", 5);
  // Not last week, which that score would be in if a week has just ended.
  expect(await leaderboards.read("weekly", { periodsAgo: 2 })).toMatchObject({ entries: [], total: 0 });
});
