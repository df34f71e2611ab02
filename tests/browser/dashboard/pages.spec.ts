// What holds for every page: it fits a phone, keeps players' text as text, and has no accessibility faults.

import { expectSound } from "./accessibility.js";
import { expect, test } from "./fixture.js";

const NAME = `<img src=x>${"W".repeat(50)}`;
const SCRIPT = `function on_join(room, user)
  room.vars.latest = user.name
  room.state.latest = user.name
  store.set("visitors", user.name, { name = user.name })
  print(string.rep(user.name, 9))
end
function cmd_trip(room, user) error(user.name) end`;

test.use({
  game: { files: { "zones/inn.toml": "[rooms.hall]\nextension = 'door'\n", "extensions/door.lua": SCRIPT } },
});

for (const [role, colorScheme, width] of [
  ["owner", "dark", 360],
  ["viewer", "light", 1280],
] as const) {
  test(`every page as the ${role} has it, ${colorScheme} and ${width} wide`, async ({
    page,
    open,
    login,
  }) => {
    test.slow();
    const player = await login("inn", NAME);
    const room = await player.join("hall");
    await expect(room.call("trip")).rejects.toMatchObject({ code: "script_error" });
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });

    const watching = ["/", "/rooms", `/rooms/${room.id}`, "/users", `/users/${player.user.id}`, "/logs"];
    const zones = ["", "/inn", "/inn/rooms", "/inn/rooms/hall", "/inn/limits", "/inn/toml"].map(
      (path) => `/zones${path}`,
    );
    const others = [
      "/extensions",
      "/extensions/door",
      "/extensions/door/behaviours",
      "/data",
      "/playground",
      "/nodes",
      "/settings",
      "/admins",
      "/audit",
      "/backups",
      "/recordings",
    ];
    for (const path of [...watching, ...zones, ...others]) {
      await open(path, role);
      await expectSound(page, path);
    }
    // Axe mostly cannot judge a link in a row that is a link itself.
    await open("/rooms", role);
    await expect(page.getByRole("link", { name: "door" })).toHaveCSS("text-decoration-line", "underline");
  });
}
