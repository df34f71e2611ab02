// A zone's state, as badges.

import type { ZoneFileSummary } from "../api/schema";
import { plural } from "../ui/format";
import { Badge } from "../ui/Status";

const STATES = {
  running: <Badge tone="good">Running</Badge>,
  maintenance: <Badge tone="warn">Maintenance</Badge>,
  disabled: <Badge>Disabled</Badge>,
  broken: <Badge tone="error">Not running</Badge>,
};

export function State({ zone: { state, faults } }: { zone: ZoneFileSummary }) {
  return (
    <>
      {STATES[state]} {faults.length > 0 && <Badge tone="error">{plural(faults.length, "fault")}</Badge>}
    </>
  );
}
