// The TypeScript SDK in Node.js. The suite runs there too, so these lines need no pipe.

import { Puppet, type Sdk } from "../puppet.js";
import { perform } from "./typescript/perform.js";

export default {
  transports: ["ws", "http"],
  start() {
    const puppet: Puppet = new Puppet(
      perform((line) => puppet.read(line)),
      () => {},
    );
    return puppet;
  },
} satisfies Sdk;
