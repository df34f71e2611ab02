// Friends, presence, blocks and kept messages.

import type { Client } from "../../sdk/typescript/src/index.js";
import { befriend, RESUMES, test } from "./club.js";
import { codeOf, expect, inBothDialects, next } from "./fixture.js";

const NOBODY = { friends: [], incoming: [], outgoing: [], blocked: [] };

const listsOf = (client: Client) => expect.poll(() => client.friends.lists);

inBothDialects(() => {
  test("the lists follow a request, presence and a parting", async ({ signUp }) => {
    const [ann, bob] = [await signUp("Ann"), await signUp("Bob")];
    for (const client of [ann, bob]) expect(await client.friends.load()).toEqual(NOBODY);

    const asked = next((fn) => bob.friends.on("tie", fn));
    expect(await ann.friends.add({ name: "bob" })).toEqual({ ...bob.user, state: "outgoing" });
    expect(await asked).toEqual([{ ...ann.user, state: "incoming" }]);
    await listsOf(ann).toEqual({ ...NOBODY, outgoing: [bob.user] });
    await listsOf(bob).toEqual({ ...NOBODY, incoming: [ann.user] });

    expect((await bob.friends.add(ann.user.id)).state).toBe("friend");
    await listsOf(ann).toEqual({ ...NOBODY, friends: [{ ...bob.user, online: true }] });
    const seen = next((fn) => ann.friends.on("presence", fn));
    await bob.friends.setPresence({ status: "Fishing" });
    expect(await seen).toEqual([{ ...bob.user, online: true, status: "Fishing" }]);
    await bob.friends.setPresence({ invisible: true });
    await listsOf(ann).toMatchObject({ friends: [{ online: false }] });
    expect(ann.friends.lists?.friends[0]?.status).toBeUndefined();

    await ann.friends.remove(bob.user.id);
    for (const client of [ann, bob]) await listsOf(client).toEqual(NOBODY);
  });
});

test("a request is declined, and a friend is seen to go and to come back", async ({ signUp, visit }) => {
  const [ann, bob] = [await signUp("Ann"), await signUp("Bob")];
  await ann.friends.load();
  const changed = next((fn) => ann.friends.on("change", fn));
  await bob.friends.add(ann.user.id);
  expect(await changed).toEqual([{ ...NOBODY, incoming: [bob.user] }]);
  await ann.friends.remove(bob.user.id);
  await listsOf(ann).toEqual(NOBODY);

  await befriend(ann, bob);
  await bob.close();
  await listsOf(ann).toMatchObject({ friends: [{ online: false, last_seen: expect.any(Number) }] });
  await visit(undefined, { token: bob.token });
  await listsOf(ann).toEqual({ ...NOBODY, friends: [{ ...bob.user, online: true }] });
  expect(await codeOf((await visit("Guest")).friends.add(ann.user.id))).toBe("needs_account");
});

test("a block shows in the lists, and stops private chat", async ({ signUp }) => {
  const [ann, bob] = [await signUp("Ann"), await signUp("Bob")];
  await befriend(ann, bob);
  await ann.friends.load();
  await ann.friends.block(bob.user.id);
  expect(ann.friends.lists).toEqual({ ...NOBODY, blocked: [bob.user] });
  expect(await codeOf(bob.chat(ann.user.id, "Why?"))).toBe("blocked");
  await ann.friends.unblock(bob.user.id);
  expect(ann.friends.lists).toEqual(NOBODY);
});

test("a message to a friend who is offline follows their login, with its date", async ({ signUp, visit }) => {
  const [ann, bob] = [await signUp("Ann"), await signUp("Bob")];
  await befriend(ann, bob);
  await bob.close();
  await ann.chat(bob.user.id, "Later");
  const back = await visit(undefined, { token: bob.token });
  expect(await next((fn) => back.on("chat", fn))).toEqual([
    { from: ann.user, to: bob.user.id, text: "Later", at: expect.any(Number) },
  ]);
});

for (const resume of RESUMES) {
  test(`the lists are right after a resume that is ${resume}`, async ({ signUp, tunnel, whileAway }) => {
    const [ann, bob, cy] = [
      await signUp("Ann", { url: tunnel.url }),
      await signUp("Bob"),
      await signUp("Cy"),
    ];
    await befriend(ann, bob);
    await ann.friends.load();
    await whileAway(ann, resume, async () => {
      await bob.friends.setPresence({ status: "Fishing" });
      await cy.friends.add(ann.user.id);
    });
    const friends = [{ ...bob.user, online: true, status: "Fishing" }];
    await listsOf(ann).toEqual({ ...NOBODY, friends, incoming: [cy.user] });
  });
}
