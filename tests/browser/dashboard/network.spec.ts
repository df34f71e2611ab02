// Transports, TLS and media streams in the dashboard.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";

import { expectSound } from "./accessibility.js";
import { expect, goTo, setUp, test } from "./fixture.js";

const ZONE = "zones/inn.toml";
const SETTINGS = `tcp = "127.0.0.1:0"\ntcp_public = "play.example:4000"\n`;

test.use({
  game: { files: { "innkeep.toml": SETTINGS, [ZONE]: "[rooms.hall]\n" } },
  ignoreHTTPSErrors: true,
});

/** Writes `NAME.pem` and `NAME.key`. */
async function makeCertificate(dir: string, name: string): Promise<void> {
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=localhost";
  const files = ["-out", join(dir, `${name}.pem`), "-keyout", join(dir, `${name}.key`)];
  await promisify(execFile)("openssl", [...request.split(" "), ...files]);
}

test("TLS is turned on in the settings, and the dashboard goes on over HTTPS", async ({ page, server }) => {
  const offers = page.getByRole("list", { name: "Transports" }).getByRole("listitem");
  await Promise.all(["ours", "other"].map((name) => makeCertificate(server.dir, name)));
  await setUp(page, server);
  await expect(offers).toHaveText([/No TLSws:/, /No TLShttp:/, /No TLSplay.example:4000/, /Off/]);

  await goTo(page, "Settings");
  const network = page.getByRole("region", { name: "Network" });
  await network.getByLabel("TLS certificate").fill("ours.pem");
  await network.getByLabel("TLS key").fill("other.key");
  await expect(network.getByLabel("TLS key")).toHaveAccessibleDescription(/is not the key of/);
  await network.getByLabel("TLS key").fill("ours.key");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText("to put these into force")).toContainText("tls_certificate, tls_key");

  await page.goto("about:blank");
  await server.restart();
  expect(server.adminUrl).toMatch(/^https:/);
  await page.goto(`${server.adminUrl}/zones/inn`);
  await expect(page.getByLabel("Address", { exact: true })).toHaveText(server.url);
  await expect(offers).toHaveText([/SocketTLSwss:/, /pollingTLShttps:/, /TCPTLSplay/, /Off/]);

  await goTo(page, "Playground");
  await page.getByRole("button", { name: "Add player" }).click();
  await page.getByRole("dialog").getByLabel("Name").fill("Ann");
  await page.getByRole("button", { name: "Connect", exact: true }).click();
  await goTo(page, "Users");
  await expect(page.getByRole("row", { name: "Ann" })).toContainText("WebSocket");

  await goTo(page, "Overview");
  await server.write("ours.pem", "half a file");
  await expect(page.getByRole("region", { name: "Problems" })).toContainText(
    /The TLS certificate does not load.*ours.pem holds no whole certificate/,
  );
});

test("a stream is added to a room, shows its publishers, and is renamed and deleted", async ({
  page,
  open,
  server,
  login,
}) => {
  const dialog = page.getByRole("dialog");
  const confirm = (name: string) => dialog.getByRole("button", { name, exact: true }).click();
  const choose = async (subject: string, name: string) => {
    await page.getByRole("button", { name: `Actions for ${subject}` }).click();
    await page.getByRole("menuitem", { name }).click();
  };

  await open("/zones/inn/rooms/hall", "operator");
  await expect(page.getByRole("switch", { name: "Datagrams" })).not.toBeChecked();
  await page.getByRole("button", { name: "Add stream" }).click();
  await dialog.getByLabel("Name").fill("voice");
  await confirm("Add stream");
  await page.getByLabel("Reach").selectOption("nearby");
  await expect(page.getByLabel("Radius")).toHaveAttribute("aria-invalid", "true");
  await page.getByRole("button", { name: "Reset reach" }).click();
  await page.getByLabel("Most publishers").fill("4");
  await page.getByRole("button", { name: "Review and save" }).click();
  await confirm("Save");
  await expect(page.getByText("Unsaved changes")).toBeHidden();
  expect(await server.read(ZONE)).toContain("streams = { voice = { max_publishers = 4 } }");

  const [ann, bob] = await Promise.all([login("inn", "<b>Ann</b>"), login("inn", "Bob")]);
  const hall = await ann.join("hall");
  await hall.publish("voice");
  await (await bob.join("hall")).subscribe("voice", () => undefined);
  await open(`/rooms/${hall.id}?tab=streams`, "operator");
  const voice = page.getByRole("region", { name: "voice" });
  await expect(voice).toContainText("1 of 4 publishers");
  await expect(voice.getByRole("cell")).toHaveText([/^<b>Ann<\/b>/, "1"]);
  await expectSound(page, "streams");

  await open("/zones/inn/rooms/hall", "operator");
  await choose("voice", "Rename");
  await dialog.getByLabel("Name").fill("radio");
  await confirm("Review");
  await confirm("Rename");
  await expect(page.getByRole("heading", { name: "radio", exact: true })).toBeVisible();
  await expect(page.getByLabel("Most publishers")).toHaveValue("4");
  await choose("radio", "Delete");
  await confirm("Delete");
  await expect(page.getByRole("region", { name: "Media streams" })).toContainText("No streams");
});
