// Starts the real server for a test, on free ports and a game folder of its own.

import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { cp, mkdir, mkdtemp, readFile, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { test as base } from "@playwright/test";

export const REPOSITORY = fileURLToPath(new URL("..", import.meta.url));
export const BINARY = resolve(REPOSITORY, process.env.INNKEEP_BIN ?? "target/debug/innkeep");
export const ADMIN_TOKEN = "the-admin-token-of-a-test-server";

const ANY_PORT = "127.0.0.1:0";
const REPOSITORY_GAME = ["innkeep.toml", "zones", "extensions", "examples"];

export interface ServerOptions {
  /** What the game folder starts as a copy of: the repository's own game, or a folder. Otherwise it is empty. */
  copyOf?: "repository" | (string & {});
  /** Files to write into it, by their path in the game folder. */
  files?: Record<string, string>;
  env?: Record<string, string>;
  /** Whether it listens for these too, on free ports. */
  tcp?: boolean;
  webtransport?: boolean;
  /** More flags for `innkeep serve`. */
  args?: string[];
}

export class Server {
  /** The game address, such as `http://127.0.0.1:40123`. */
  url = "";
  adminUrl = "";
  /** Such as `127.0.0.1:40124`, if they were asked for. */
  tcpAddress = "";
  webtransportAddress = "";
  /** All that the server has printed so far, on stdout and stderr. */
  output = "";
  #process: ChildProcess | undefined;

  private constructor(
    readonly dir: string,
    private readonly options: ServerOptions,
  ) {}

  /** Resolves once the server is ready. The caller must `stop` it. */
  static async start(options: ServerOptions = {}): Promise<Server> {
    const { copyOf, files = {} } = options;
    if (!existsSync(BINARY)) throw new Error(`${BINARY} is missing: run \`cargo build\`, or set INNKEEP_BIN`);
    const server = new Server(await mkdtemp(join(tmpdir(), "innkeep-test-")), options);
    try {
      if (copyOf === "repository") {
        for (const name of REPOSITORY_GAME) await copy(join(REPOSITORY, name), join(server.dir, name));
      } else if (copyOf !== undefined) {
        await copy(copyOf, server.dir);
      }
      for (const [path, text] of Object.entries(files)) await server.write(path, text);
      await server.#launch();
      return server;
    } catch (error) {
      await server.stop();
      throw error;
    }
  }

  /** Null while the process runs, and if a signal has ended it. */
  get exitCode(): number | null {
    return this.#process?.exitCode ?? null;
  }

  read(path: string): Promise<string> {
    return readFile(join(this.dir, path), "utf8");
  }

  /** Saves as editors do, by a rename, so that the server never reads half a file. */
  async write(path: string, text: string): Promise<void> {
    const file = join(this.dir, path);
    const draft = join(dirname(file), `.${basename(file)}.tmp`);
    await mkdir(dirname(file), { recursive: true });
    await writeFile(draft, text);
    await rename(draft, file);
  }

  /** Ends the process and waits for that. The game folder stays. */
  async kill(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    const child = this.#process;
    if (child?.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
    child.kill(signal);
    await once(child, "exit");
  }

  /** Ends the process if it runs, and starts another on the same folder and addresses. */
  async restart(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    await this.kill(signal);
    await this.#launch(new URL(this.url).host, new URL(this.adminUrl).host);
  }

  /** Ends the process and deletes the game folder. */
  async stop(): Promise<void> {
    await this.kill("SIGKILL");
    await rm(this.dir, { recursive: true, force: true });
  }

  #launch(listen = ANY_PORT, adminListen = ANY_PORT): Promise<void> {
    // The developer's own settings must not reach a test's server.
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("INNKEEP_"));
    const addresses = ["--listen", listen, "--admin-listen", adminListen];
    const { env, tcp, webtransport, args = [] } = this.options;
    if (tcp) addresses.push("--tcp", this.tcpAddress || ANY_PORT);
    if (webtransport) addresses.push("--webtransport", this.webtransportAddress || ANY_PORT);
    const child = spawn(BINARY, ["serve", "--dir", this.dir, ...addresses, ...args], {
      env: { ...Object.fromEntries(inherited), INNKEEP_ADMIN_TOKEN: ADMIN_TOKEN, ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.#process = child;
    return new Promise((resolve, reject) => {
      let stdout = "";
      child.stderr.setEncoding("utf8").on("data", (text: string) => (this.output += text));
      child.stdout.setEncoding("utf8").on("data", (text: string) => {
        this.output += text;
        stdout += text;
        this.url = /^Game: (\S+)\n/m.exec(stdout)?.[1] ?? "";
        this.adminUrl = /^Dashboard: (\S+)\n/m.exec(stdout)?.[1] ?? "";
        this.tcpAddress = /^TCP: (\S+)\n/m.exec(stdout)?.[1] ?? "";
        this.webtransportAddress = /^WebTransport: (\S+)\n/m.exec(stdout)?.[1] ?? "";
        const hasOthers = (!tcp || this.tcpAddress) && (!webtransport || this.webtransportAddress);
        if (this.url && this.adminUrl && hasOthers) resolve();
      });
      child.on("error", reject);
      child.on("close", () => reject(new Error(`the server ended before it was ready:\n${this.output}`)));
    });
  }
}

function copy(from: string, to: string): Promise<void> {
  return cp(from, to, { recursive: true });
}

/** Playwright's `test`, with `serve`: its servers stop with the test, and a failure shows what they printed. */
export const test = base.extend<{ serve: (options?: ServerOptions) => Promise<Server> }>({
  serve: async ({}, use, info) => {
    const servers: Server[] = [];
    await use(async (options) => {
      const server = await Server.start(options);
      servers.push(server);
      return server;
    });
    for (const server of servers) {
      await server.stop();
      if (info.status !== info.expectedStatus) await info.attach("server output", { body: server.output });
    }
  },
});

export { expect } from "@playwright/test";
