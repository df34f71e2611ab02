// Invitations, parties and queues.

import type { Client, Invitation, QueueChange, Room } from "../../sdk/typescript/src/index.js";
import { RESUMES, test } from "./club.js";
import { codeOf, expect, inBothDialects, next } from "./fixture.js";

const EUROPE = { properties: { region: "eu" } };

async function invited(guest: Client, send: () => Promise<string>): Promise<Invitation> {
  const received = next<[Invitation]>((fn) => guest.invitations.on("received", fn));
  const id = await send();
  const [invitation] = await received;
  expect(invitation.invitation).toBe(id);
  return invitation;
}

async function teamUp(leader: Client, member: Client): Promise<void> {
  await member.invitations.accept(await invited(member, () => leader.party.invite(member.user.id)));
  for (const client of [leader, member]) await expect.poll(() => client.party.current).toBeDefined();
}

inBothDialects(() => {
  test("an invitation is declined, cancelled or accepted, and both sides hear it", async ({ visit }) => {
    const [ann, bob] = [await visit("Ann"), await visit("Bob")];
    const room = await ann.createRoom("table", { hidden: true });
    const outcomes = [ann, bob].map((client) => {
      const heard: string[] = [];
      client.invitations.on("ended", ({ outcome }) => heard.push(outcome));
      return heard;
    });
    const invite = () =>
      invited(bob, () => room.invite(bob.user.id, { seconds: 600, data: { note: "Come" } }));

    const first = await invite();
    expect(first).toMatchObject({ from: ann.user, room: { id: room.id }, data: { note: "Come" } });
    expect(bob.invitations.waiting).toEqual([first]);
    await bob.invitations.decline(first);
    await ann.invitations.cancel((await invite()).invitation);
    expect(await bob.invitations.accept(await invite())).toBe(bob.rooms[0]);

    expect(bob.rooms.map(({ id }) => id)).toEqual([room.id]);
    for (const heard of outcomes)
      await expect.poll(() => heard).toEqual(["declined", "cancelled", "accepted"]);
    expect(bob.invitations.waiting).toEqual([]);
  });

  test("a party queues together, and is matched into one team", async ({ visit }) => {
    const players = [await visit("Ann"), await visit("Bob"), await visit("Cy"), await visit("Di")] as const;
    const [ann, bob, cy, di] = players;
    await teamUp(ann, bob);
    expect(bob.party.current).toMatchObject({ leader: ann.user.id, members: [ann.user, bob.user] });
    expect(await codeOf(bob.queue.join("duel", EUROPE))).toBe("denied");

    await ann.queue.join("duel", { ...EUROPE, skill: 1010 });
    await expect.poll(() => bob.queue.ticket?.queue).toBe("duel");
    const matched = next<[QueueChange]>((fn) => bob.queue.on("change", fn));
    const seats = players.map((client) => next<[Room]>((fn) => client.on("joined", fn)));
    for (const client of [cy, di]) await client.queue.join("duel", EUROPE);

    const [match] = await matched;
    if (match.state !== "matched") throw new Error(`the ticket is ${match.state}`);
    for (const [room] of await Promise.all(seats)) expect(room.id).toBe(match.room);
    const teams = players.map(({ user }) => match.roster.find(({ id }) => id === user.id)?.team);
    expect([teams[0] === teams[1], teams[1] === teams[2]]).toEqual([true, false]);
    expect(bob.queue.ticket).toBeUndefined();
  });
});

test("a ticket is given up, and a party is left or ended by its leader", async ({ visit }) => {
  const [ann, bob] = [await visit("Ann"), await visit("Bob")];
  const states: string[] = [];
  ann.queue.on("change", ({ state }) => states.push(state));
  await ann.queue.join("duel", EUROPE);
  await ann.queue.leave();
  await expect.poll(() => [states, ann.queue.ticket]).toEqual([["waiting", "left"], undefined]);

  for (const part of [() => bob.party.leave(), () => ann.party.remove(bob.user.id)]) {
    await teamUp(ann, bob);
    const changes = [ann, bob].map((client) => next((fn) => client.party.on("change", fn)));
    await part();
    expect(await Promise.all(changes)).toEqual([[undefined], [undefined]]);
  }
});

test("an invitation expires, and a ticket runs out or fails", async ({ visit }) => {
  const [ann, bob] = [await visit("Ann"), await visit("Bob")];
  const ended = next((fn) => bob.invitations.on("ended", fn));
  const changes: QueueChange[] = [];
  ann.queue.on("change", (change) => changes.push(change));

  const invitation = await ann.party.invite(bob.user.id, { seconds: 1 });
  await ann.queue.join("hasty");
  expect(await ended).toEqual([{ invitation, to: bob.user.id, outcome: "expired" }]);
  await expect.poll(() => changes.at(-1)).toEqual({ queue: "hasty", state: "timeout" });
  expect([bob.invitations.waiting, ann.queue.ticket]).toEqual([[], undefined]);

  await ann.call("enlist", { queue: "duel" }); // without the region that it needs
  await expect
    .poll(() => changes.at(-1))
    .toEqual({ queue: "duel", state: "failed", message: expect.any(String) });
  expect(ann.queue.ticket).toBeUndefined();
});

for (const resume of RESUMES) {
  test(`invitations, party and ticket are right after a resume that is ${resume}`, async ({
    visit,
    tunnel,
    whileAway,
  }) => {
    const [ann, bob, cy] = [await visit("Ann", { url: tunnel.url }), await visit("Bob"), await visit("Cy")];
    const [bobs, cys] = [await bob.createRoom("table"), await cy.createRoom("table")];
    await teamUp(bob, ann);
    await bob.queue.join("duel", EUROPE);
    const old = await invited(ann, () => bobs.invite(ann.user.id));
    const events: string[] = [];
    ann.invitations.on("received", ({ from }) => events.push(`invited by ${from?.name}`));
    ann.invitations.on("ended", ({ outcome }) => events.push(`invitation ${outcome}`));
    ann.queue.on("change", ({ state }) => events.push(`ticket ${state}`));
    ann.party.on("change", (party) => events.push(party ? "party" : "no party"));

    await whileAway(ann, resume, async () => {
      await bob.invitations.cancel(old.invitation);
      await cys.invite(ann.user.id);
      await bob.party.leave();
    });

    const ends =
      resume === "exact" ? ["invitation cancelled", "ticket left"] : ["invitation lost", "ticket lost"];
    await expect.poll(() => events.toSorted()).toEqual([...ends, "invited by Cy", "no party"].sort());
    expect([ann.party.current, ann.queue.ticket]).toEqual([undefined, undefined]);
    expect(ann.invitations.waiting).toMatchObject([{ room: { id: cys.id } }]);
  });
}

test("a client that takes a login over begins with its invitations, party and ticket", async ({ visit }) => {
  const [ann, bob] = [await visit("Ann"), await visit("Bob")];
  await teamUp(bob, ann);
  await bob.queue.join("duel", EUROPE);
  const invitation = await (await bob.createRoom("table")).invite(ann.user.id);

  const heir = await visit(undefined, { resumeToken: ann.resumeToken });
  expect(heir.invitations.waiting).toMatchObject([{ invitation, from: bob.user }]);
  expect(heir.party.current).toEqual(bob.party.current);
  expect(heir.queue.ticket).toEqual({ queue: "duel", seconds: expect.any(Number) });
});
