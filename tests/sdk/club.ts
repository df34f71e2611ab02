// What the scenarios in the zone `club` share: players with accounts, and absences that a resume makes up for.

import type { Client, ConnectOptions } from "../../sdk/typescript/src/index.js";
import { expect, test as base, reaches } from "./fixture.js";

export const PASSWORD = "a long password";

interface Fixtures {
  visit: (name?: string, options?: Partial<ConnectOptions>) => Promise<Client>;
  signUp: (name: string, options?: Partial<ConnectOptions>) => Promise<Client>;
  /** Cuts off a client that came through the tunnel, and lets it back once `meanwhile` is done. */
  whileAway: (client: Client, resume: Resume, meanwhile: () => Promise<unknown>) => Promise<void>;
}

export const RESUMES = ["exact", "fresh"] as const;
type Resume = (typeof RESUMES)[number];

export const test = base.extend<Fixtures>({
  visit: ({ login }, use) => use((name, options) => login(name, { zone: "club", ...options })),
  signUp: ({ visit }, use) =>
    use((name, options) => visit(name, { password: PASSWORD, register: true, ...options })),
  whileAway: ({ visit, tunnel }, use) =>
    use(async (client, resume, meanwhile) => {
      let hasMissed = false;
      client.on("missed", () => (hasMissed = true));
      tunnel.block();
      await reaches(client, "reconnecting");
      await meanwhile();
      if (resume === "fresh") await (await visit()).call("swamp", { user: client.user.id });
      tunnel.mend();
      await reaches(client, "connected");
      expect(hasMissed).toBe(resume === "fresh");
    }),
});

export async function befriend(one: Client, other: Client): Promise<void> {
  await one.friends.add(other.user.id);
  await other.friends.add(one.user.id);
}
