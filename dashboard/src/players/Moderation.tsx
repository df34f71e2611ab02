// A zone's bans and mutes, and its players' reports.

import { Gavel } from "lucide-react";
import { useState } from "react";

import { useCan } from "../api/session";
import { Restricted } from "../ui/Loaded";
import { Tabs } from "../ui/Page";
import { withParams } from "../ui/useParams";
import { Reports } from "./Reports";
import { Impose } from "./sanctionDialogs";
import { Sanctions } from "./Sanctions";
import { ZonedPage } from "./ZonedPage";

export function Moderation({ showsReports }: { showsReports: boolean }) {
  const [isImposing, setImposing] = useState(false);
  const add = useCan("operator") && (
    <button onClick={() => setImposing(true)}>
      <Gavel /> Mute or ban
    </button>
  );
  return (
    <ZonedPage
      title="Moderation"
      description="Who is banned or muted, and whom players have reported."
      actions={() => add}
    >
      {(zone) => (
        <Restricted to="operator">
          <Tabs
            tabs={[
              { label: "Bans and mutes", href: withParams("/moderation", { zone }), current: !showsReports },
              { label: "Reports", href: withParams("/moderation/reports", { zone }), current: showsReports },
            ]}
          />
          {showsReports ? <Reports zone={zone} /> : <Sanctions zone={zone} />}
          {isImposing && <Impose zone={zone} onClose={() => setImposing(false)} />}
        </Restricted>
      )}
    </ZonedPage>
  );
}
