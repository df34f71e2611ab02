// Roles, sanctions, reports and warnings.

import { PASSWORD, RESUMES, test } from "./club.js";
import { codeOf, expect, next } from "./fixture.js";

const ADMIN = { data: { role: "admin" } };

test("an admin makes a moderator, who reads reports and kicks", async ({ signUp }) => {
  const [boss, ann, bob] = [await signUp("Boss", ADMIN), await signUp("Ann"), await signUp("Bob")];
  await ann.moderation.report(bob.user.id, "Rude");
  expect(await codeOf(ann.moderation.reports())).toBe("denied");

  const promoted = next((fn) => ann.account.on("change", fn));
  await boss.moderation.setRole(ann.user.id, "moderator");
  await promoted;
  expect(ann.role).toBe("moderator");
  expect((await ann.moderation.reports()).items).toMatchObject([
    { user: bob.user.id, reporters: 1, reports: [{ from: ann.user, reason: "Rude" }] },
  ]);
  await ann.moderation.dismissReports(bob.user.id);
  expect(await ann.moderation.reports()).toEqual({ items: [] });
  expect(await ann.moderation.loginHistory(bob.user.id)).toMatchObject([{ address: "127.0.0.1" }]);

  const closed = next((fn) => bob.on("close", fn));
  await ann.moderation.kick(bob.user.id, "Cool off");
  expect(await closed).toMatchObject([{ code: "kicked", message: expect.stringContaining("Cool off") }]);
});

test("a ban is final for the client, is listed by pages, and can be lifted", async ({ signUp, visit }) => {
  const [boss, bob] = [await signUp("Boss", ADMIN), await signUp("Bob")];
  const closed = next((fn) => bob.on("close", fn));
  const bans = await boss.moderation.ban(bob.user.id, { reason: "Cheating", seconds: 600 });
  expect(bans).toMatchObject([
    { kind: "ban", user: bob.user.id, reason: "Cheating", expires: expect.any(Number) },
  ]);
  expect(await closed).toMatchObject([{ code: "banned" }]);
  expect(await codeOf(visit("Bob", { password: PASSWORD }))).toBe("banned");

  const address = "192.0.2.7";
  bans.push(...(await boss.moderation.ban({ address })));
  const first = await boss.moderation.sanctions({ limit: 1 });
  const rest = await boss.moderation.sanctions({ after: first.next });
  expect([...first.items, ...rest.items]).toEqual(expect.arrayContaining(bans));

  for (const target of [bob.user.id, { address }]) await boss.moderation.unban(target);
  expect(await boss.moderation.sanctions()).toEqual({ items: [] });
  expect((await visit("Bob", { password: PASSWORD })).user).toEqual(bob.user);
});

test("a mute can cover a user's address too", async ({ signUp }) => {
  const [boss, bob] = [await signUp("Boss", ADMIN), await signUp("Bob")];
  const mutes = await boss.moderation.mute({ user: bob.user.id }, { withAddress: true });
  expect(mutes.map(({ user, address }) => user ?? address)).toEqual([bob.user.id, "127.0.0.1"]);
  await expect.poll(() => [bob.account.muted, bob.account.muteExpires]).toEqual([true, undefined]);
});

test("reports are read by pages", async ({ signUp }) => {
  const [boss, ann, bob] = [await signUp("Boss", ADMIN), await signUp("Ann"), await signUp("Bob")];
  await ann.moderation.report(bob.user.id, "Rude");
  await bob.moderation.report(ann.user.id, "Ruder");
  const first = await boss.moderation.reports({ limit: 1 });
  const rest = await boss.moderation.reports({ after: first.next });
  expect([...first.items, ...rest.items].map(({ name }) => name).sort()).toEqual(["Ann", "Bob"]);
});

test("a caught word brings a warning", async ({ visit }) => {
  const ann = await visit("Ann");
  const warned = next((fn) => ann.moderation.on("warning", fn));
  await (await ann.join("lobby")).chat("darn");
  expect(await warned).toEqual([{ code: "bad_words", message: expect.any(String), warnings_left: 1 }]);
});

for (const resume of RESUMES) {
  test(`role and mute are right after a resume that is ${resume}`, async ({ signUp, tunnel, whileAway }) => {
    const [boss, ann] = [await signUp("Boss", ADMIN), await signUp("Ann", { url: tunnel.url })];
    const standing = () => expect.poll(() => [ann.role, ann.account.muted, ann.account.muteExpires]);
    await whileAway(ann, resume, async () => {
      await boss.moderation.setRole(ann.user.id, "moderator");
      await boss.moderation.mute(ann.user.id, { seconds: 600 });
    });
    await standing().toEqual(["moderator", true, expect.any(Number)]);
    expect(await codeOf(ann.chat(boss.user.id, "Sorry"))).toBe("muted");
    await boss.moderation.unmute(ann.user.id);
    await standing().toEqual(["moderator", false, undefined]);
  });
}
