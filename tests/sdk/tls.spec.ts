// `wss` and `https`, from a program that trusts the test's certificate and from one that does not.

import { execFile } from "node:child_process";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";

import { connect } from "../../sdk/typescript/src/index.js";
import { REPOSITORY } from "../server.js";
import { codeOf, expect, test } from "./fixture.js";

const run = promisify(execFile);
const SDK = join(REPOSITORY, "sdk/typescript");
const SELF_SIGNED = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test";

const BOT = `
(async () => {
  for (const transport of ["ws", "http"]) {
    const url = transport === "ws" ? process.argv[2].replace("https", "wss") : process.argv[2];
    const client = await require(process.argv[1]).connect({ url, zone: "test", transports: [transport] });
    console.log(client.transport, await client.call("echo", "secret"));
    await client.close();
  }
})()`;

test("both transports speak TLS, and only to a server that is trusted", async ({ serve }, { outputDir }) => {
  await mkdir(outputDir, { recursive: true });
  const [key, certificate, bundle] = [
    join(outputDir, "key.pem"),
    join(outputDir, "cert.pem"),
    join(outputDir, "sdk.cjs"),
  ];
  const names = ["-addext", "subjectAltName=IP:127.0.0.1"];
  await run("openssl", [...SELF_SIGNED.split(" "), ...names, "-keyout", key, "-out", certificate]);
  const { url } = await serve({
    copyOf: join(REPOSITORY, "tests/sdk/game"),
    args: ["--tls-certificate", certificate, "--tls-key", key],
  });
  expect(url).toMatch(/^https:/);
  expect(await codeOf(connect({ url, zone: "test" }))).toBe("connection_failed");

  // Node.js takes further certificates only as it starts.
  const bundling = [join(SDK, "src/index.ts"), "--bundle", "--platform=node", `--outfile=${bundle}`];
  await run(join(SDK, "node_modules/.bin/esbuild"), bundling);
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: certificate };
  const { stdout } = await run(process.execPath, ["--eval", BOT, bundle, url], { env });
  expect(stdout).toBe("ws secret\nhttp secret\n");
});
