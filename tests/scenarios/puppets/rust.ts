// The Rust SDK, through its example `puppet`.

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";

import { REPOSITORY } from "../../server.js";
import { spawnPuppet, type Sdk } from "../puppet.js";

const TARGET = resolve(REPOSITORY, process.env.CARGO_TARGET_DIR ?? "target");
const PUPPET = join(TARGET, "debug/examples", process.platform === "win32" ? "puppet.exe" : "puppet");

export default {
  transports: ["ws", "tcp", "webtransport", "http"],
  start() {
    if (!existsSync(PUPPET)) throw new Error(`${PUPPET} is missing: run cargo test --workspace --no-run`);
    return spawnPuppet(PUPPET, []);
  },
} satisfies Sdk;
