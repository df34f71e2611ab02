// The TypeScript SDK in Chromium, for the transport that Node.js lacks.

import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";

import { REPOSITORY } from "../../server.js";
import { Puppet, type Sdk } from "../puppet.js";

interface PuppetPage {
  readLine: (line: string) => void;
}

const PAGE = `<!doctype html><script type="module">
  import { perform } from "/perform.js";
  const lines = [];
  window.readLine = perform((line) => lines.push(line) === 1 && setTimeout(() => writeLines(lines.splice(0))));
</script>`;

async function bundle(): Promise<string> {
  const esbuild = join(REPOSITORY, "sdk/typescript/node_modules/.bin/esbuild");
  const source = join(REPOSITORY, "tests/scenarios/puppets/typescript/perform.ts");
  return (await promisify(execFile)(esbuild, [source, "--bundle", "--format=esm", "--external:ws"])).stdout;
}

export default {
  transports: ["webtransport"],
  spare: "ws",
  async start({ browser }) {
    const script = await bundle();
    // Only a page from loopback has WebTransport without HTTPS.
    const site = createServer(({ url }, response) => {
      const [type, body] = url === "/perform.js" ? ["text/javascript", script] : ["text/html", PAGE];
      response.writeHead(200, { "content-type": `${type}; charset=utf-8`, connection: "close" }).end(body);
    });
    await once(site.listen(0, "127.0.0.1"), "listening");

    const page = await browser.newPage();
    const unwritten: string[] = [];
    let written = Promise.resolve();
    // Each trip into the page is slow, so it takes all the lines that have gathered.
    const flush = async () => {
      if (unwritten.length === 0) return;
      await page.evaluate(
        (lines) => lines.forEach((window as unknown as PuppetPage).readLine),
        unwritten.splice(0),
      );
    };
    const puppet: Puppet = new Puppet(
      (line) => {
        unwritten.push(line);
        written = written.then(flush).catch((error: Error) => puppet.fail(error));
      },
      () => page.close(),
    );
    page.on("pageerror", (error) => puppet.fail(error));
    await page.exposeFunction("writeLines", (lines: string[]) => lines.forEach((line) => puppet.read(line)));
    await page.goto(`http://127.0.0.1:${(site.address() as AddressInfo).port}`);
    site.close();
    return puppet;
  },
} satisfies Sdk;
