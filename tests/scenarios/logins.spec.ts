// Getting in, being refused, and being put out.

import { expect } from "@playwright/test";

import { codeOf, eventually, refusalOf } from "./player.js";
import { scenario } from "./scenario.js";

scenario("a guest logs in, is greeted, and frees the name by logging out", async (stage) => {
  const ann = await stage.connect("Ann", { data: { colour: "red" } });
  expect(ann.name).toMatch(/^Ann \d+$/);
  expect(ann.login.transport).toBe(stage.pair.transport);
  await eventually(() => ann.events("message")).toEqual([
    { event: "message", name: "welcome", data: { name: ann.name, data: { colour: "red" } } },
  ]);
  expect((await stage.connect(undefined)).name).toMatch(/^Guest \d+$/);

  expect(await codeOf(stage.connect(undefined, { name: ann.name }))).toBe("name_taken");
  await ann.logout();
  const heir = await stage.connect(undefined, { name: ann.name });
  expect(heir.id).not.toBe(ann.id);
});

scenario("a refused login has its code", async (stage) => {
  expect(await codeOf(stage.connect("Ann", { zone: "nowhere" }))).toBe("not_found");
  expect(await codeOf(stage.connect(undefined, { token: "made up" }))).toBe("bad_token");
  const { code, reason } = await refusalOf(stage.connect("Ann", { data: { unwelcome: true } }));
  expect(code).toBe("unwelcome");
  expect(reason).toContain("Not today");
});

scenario("an account comes back by its password or its token, and has one login", async (stage) => {
  const password = "correct horse battery";
  const ann = await stage.connect("Ann", { password, register: true });
  await ann.logout();

  expect(await codeOf(stage.connect(undefined, { name: ann.name, password: "not that one" }))).toBe(
    "wrong_password",
  );
  const byPassword = await stage.connect(undefined, { name: ann.name, password });
  const byToken = await stage.connect(undefined, { token: ann.login.token });

  expect([byPassword.login.user, byToken.login.user]).toEqual([ann.login.user, ann.login.user]);
  expect(await byPassword.first("close")).toEqual({ event: "close", code: "replaced" });
});

scenario("a kick ends a seat, or the login", async (stage) => {
  const { ann, bob, room } = await stage.meet("table");

  // A kick may overtake the reply to the call that caused it.
  await Promise.allSettled([ann.call(room, "kick")]);
  expect(await ann.first("left")).toEqual({ event: "left", room, reason: "kicked" });
  await eventually(async () => Object.keys((await bob.view(room)).users)).toEqual([bob.id]);

  await Promise.allSettled([ann.call(undefined, "kick")]);
  expect(await ann.first("close")).toEqual({ event: "close", code: "kicked" });
  expect(await codeOf(ann.call(undefined, "echo"))).toBe("disconnected");
  expect(ann.events("resume")).toEqual([]);
});
