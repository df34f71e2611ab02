// Every SDK with each of its transports.

import { existsSync } from "node:fs";

import type { Sdk, Transport } from "./puppet.js";

const SDK_NAMES = ["typescript", "browser", "rust", "csharp"];

export interface Pair {
  title: string;
  sdk: Sdk;
  transport: Transport;
  /** Another transport that the SDK has. */
  other: Transport;
}

async function load(name: string): Promise<Sdk> {
  const file = new URL(`puppets/${name}.ts`, import.meta.url);
  if (existsSync(file)) return ((await import(file.href)) as { default: Sdk }).default;
  return { transports: ["ws"], start: () => Promise.reject(new Error(`puppets/${name}.ts is missing`)) };
}

async function pairsOf(name: string): Promise<Pair[]> {
  const sdk = await load(name);
  return sdk.transports.map((transport, index) => ({
    title: `${name} over ${transport}`,
    sdk,
    transport,
    other: sdk.spare ?? sdk.transports[(index + 1) % sdk.transports.length]!,
  }));
}

const names = process.env.INNKEEP_SDKS?.split(",") ?? SDK_NAMES;

export const PAIRS = (await Promise.all(names.map(pairsOf))).flat();
