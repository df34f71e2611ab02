// The C# SDK, through sdk/csharp/DotNet~/Puppet.

import { csharpProgram } from "../../csharp.js";
import { spawnPuppet, type Sdk } from "../puppet.js";

export default {
  transports: ["ws", "tcp"],
  start: () => spawnPuppet(...csharpProgram("Puppet")),
} satisfies Sdk;
