// Starts a Valkey or Redis for a test's cluster, on a Unix socket in a folder of its own.

import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

const NAMES = ["valkey-server", "redis-server"];
const ARGS = ["--port", "0", "--unixsocket", "socket", "--appendonly", "yes", "--save", ""];

function findProgram(): string {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const candidates = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  const program = process.env.INNKEEP_VALKEY_SERVER || candidates.find((path) => existsSync(path));
  if (!program) throw new Error(`install ${NAMES.join(" or ")}, or set INNKEEP_VALKEY_SERVER`);
  return program;
}

export class Valkey {
  /** For `--cluster`. */
  readonly url: string;

  private constructor(
    private readonly dir: string,
    private readonly child: ChildProcess,
  ) {
    this.url = `redis+unix://${join(dir, "socket")}`;
  }

  /** Resolves once it takes connections. The caller must `stop` it. */
  static async start(): Promise<Valkey> {
    const program = findProgram();
    const dir = await mkdtemp(join(tmpdir(), "innkeep-valkey-"));
    const child = spawn(program, ARGS, { cwd: dir, stdio: ["ignore", "pipe", "inherit"] });
    const valkey = new Valkey(dir, child);
    try {
      await new Promise<void>((resolve, reject) => {
        let output = "";
        child.stdout.setEncoding("utf8").on("data", (text: string) => {
          output += text;
          if (/ready to accept connections/i.test(output)) resolve();
        });
        child.on("error", reject);
        child.on("close", () => reject(new Error(`${program} ended before it was ready:\n${output}`)));
      });
      return valkey;
    } catch (error) {
      await valkey.stop();
      throw error;
    }
  }

  /** Ends the process and deletes its folder. */
  async stop(): Promise<void> {
    if (this.child.pid !== undefined && this.child.kill("SIGKILL")) await once(this.child, "exit");
    await rm(this.dir, { recursive: true, force: true });
  }
}
