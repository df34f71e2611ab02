// The server's settings, as a form or as the text of innkeep.toml.

import { useLocation } from "wouter";
import { $api } from "../api/client";
import { useCan } from "../api/session";
import { LeadOnly } from "../nodes/mentions";
import { Ticks } from "../schema/Ticks";
import { Loaded, Restricted } from "../ui/Loaded";
import { Page, Tabs } from "../ui/Page";
import { Notice } from "../ui/Status";
import { Faults } from "../zones/Faults";
import { SettingsForm } from "./SettingsForm";
import { SettingsText } from "./SettingsText";

export function Settings() {
  const isText = useLocation()[0] === "/settings/toml";
  const tabs = [
    { label: "Form", href: "/settings", current: !isText },
    { label: "TOML", href: "/settings/toml", current: isText },
  ];
  return (
    <Page
      title="Settings"
      description={<Ticks text="The server’s own, kept in `innkeep.toml`. Each zone has more." />}
    >
      {useCan("owner") && <Tabs tabs={tabs} />}
      <LeadOnly what="settings">Each other node has its own.</LeadOnly>
      <Loaded query={$api.useQuery("get", "/api/settings")}>
        {(settings) => (
          <>
            <Faults
              title="The file has faults, so the last good settings stay in force."
              faults={settings.faults}
              linked
            />
            {settings.pending.length > 0 && (
              <Notice tone="warn">
                <strong>Restart the server</strong> to put these into force:{" "}
                <Ticks text={settings.pending.map((key) => `\`${key}\``).join(", ")} />
              </Notice>
            )}
            {isText ? (
              <Restricted to="owner">
                <SettingsText settings={settings} />
              </Restricted>
            ) : (
              <SettingsForm settings={settings} />
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
