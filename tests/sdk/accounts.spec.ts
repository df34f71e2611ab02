// Each way to log in, and looking after an account.

import { PASSWORD, test } from "./club.js";
import { codeOf, expect, inBothDialects, next, storageOf } from "./fixture.js";

inBothDialects(() => {
  test("a password and its token lead to the same account", async ({ visit, signUp, server }) => {
    const ann = await signUp("Ann");
    expect([ann.role, ann.account.exists, ann.account.muted]).toEqual(["player", true, false]);
    const replaced = next((fn) => ann.on("close", fn));
    expect((await visit("ANN", { password: PASSWORD })).user).toEqual(ann.user);
    expect(await replaced).toMatchObject([{ code: "replaced" }]);

    await server.restart();
    const back = await visit(undefined, { token: ann.token });
    expect([back.user, back.token]).toEqual([ann.user, ann.token]);
    expect(await back.account.details()).toMatchObject({ ...ann.user, role: "player", has_password: true });
    expect(await back.account.loginHistory()).toHaveLength(3);

    expect(await codeOf(visit("Ann", { password: "not the password" }))).toBe("wrong_password");
    expect(await codeOf(visit(undefined, { token: "made up" }))).toBe("bad_token");
    expect(await codeOf(signUp("Bob", { password: "short" }))).toBe("weak_password");
  });
});

test("a device key and a platform each make an account on first use", async ({ visit }) => {
  for (const way of [{ device: "0123456789abcdef" }, { platform: "steam", data: { ticket: "7" } }]) {
    const first = await visit(undefined, way);
    expect(first.account.exists).toBe(true);
    await first.close();
    expect((await visit(undefined, way)).user).toEqual(first.user);
  }
});

test("an account gains a device key, and a device's account a password", async ({ visit, signUp }) => {
  const ann = await signUp("Ann");
  const { token } = ann;
  await ann.account.register({ device: "the key of Ann's phone" });
  expect(ann.token).toBe(token);
  expect((await visit(undefined, { device: "the key of Ann's phone" })).user).toEqual(ann.user);

  const bob = await visit(undefined, { device: "the key of Bob's phone" });
  await bob.account.register({ name: "Bob", password: PASSWORD });
  expect((await visit("Bob", { password: PASSWORD })).user).toEqual(bob.user);
});

test("a guest becomes an account, and keeps their id and seat", async ({ visit }) => {
  const ann = await visit("Visitor");
  const { id } = ann.user;
  const lobby = await ann.join("lobby");
  expect([ann.role, ann.account.exists, ann.token]).toEqual(["guest", false, undefined]);
  expect(await codeOf(ann.account.details())).toBe("needs_account");

  const changed = next((fn) => ann.account.on("change", fn));
  await ann.account.register({ name: "Ann", password: PASSWORD });
  await changed;
  expect([ann.user, ann.role, ann.account.exists]).toEqual([{ id, name: "Ann" }, "player", true]);
  await ann.account.setProfile({ level: 3 });
  await expect.poll(() => lobby.me).toMatchObject({ name: "Ann", role: "player", profile: { level: 3 } });
  expect((await visit(undefined, { token: ann.token })).user.id).toBe(id);
});

test("a new password and a revocation each end tokens", async ({ visit, signUp }) => {
  const ann = await signUp("Ann");
  const first = ann.token;
  const second = await ann.account.changePassword(PASSWORD, "another password");
  expect(ann.token).toBe(second);
  await ann.account.revokeToken(second);
  expect(ann.token).toBeUndefined();

  const again = await visit("Ann", { password: "another password" });
  const third = again.token;
  await again.account.revokeAllTokens();
  expect(again.token).toBeUndefined();
  for (const token of [first, second, third])
    expect(await codeOf(visit(undefined, { token }))).toBe("bad_token");
});

test("revoking a token that is undefined ends no other", async ({ visit, signUp }) => {
  const ann = await signUp("Ann");
  await ann.account.revokeToken(undefined as never);
  expect((await visit(undefined, { token: ann.token })).user.name).toBe("Ann");
});

test("an account is exported, and deleted", async ({ visit, signUp }) => {
  const ann = await signUp("Ann");
  expect(await ann.account.export()).toMatchObject({ account: ann.user, game: { id: ann.user.id } });
  expect(await codeOf(ann.account.delete("not the password"))).toBe("wrong_password");

  const closed = next((fn) => ann.on("close", fn));
  await ann.account.delete(PASSWORD);
  expect(await closed).toMatchObject([{ code: "account_deleted" }]);
  expect((await visit("Ann")).role).toBe("guest");
});

test("storage gives a login back to its token, and to nobody else's", async ({ visit, signUp }) => {
  const storage = storageOf();
  const guest = await visit(undefined, { storage });
  const [ann, bob] = [await signUp("Ann", { storage }), await signUp("Bob")];
  await ann.join("lobby");

  expect((await visit(undefined, { storage, token: bob.token })).user).toEqual(bob.user);
  const reloaded = await visit(undefined, { storage, token: ann.token });
  expect([reloaded.user, reloaded.role, reloaded.token]).toEqual([ann.user, "player", ann.token]);
  expect([reloaded.rooms.length, guest.state]).toEqual([1, "connected"]);
  for (const secret of [PASSWORD, ann.token])
    expect(JSON.stringify([...storage.items])).not.toContain(secret);
});
