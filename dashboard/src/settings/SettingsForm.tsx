// The settings as a form, in parts: those that apply at once, those that need a restart, the network's and a cluster's.

import { $api } from "../api/client";
import { untilAnswered } from "../api/queries";
import type { ServerSettings } from "../api/schema";
import { useCan } from "../api/session";
import { fieldsOf, type SchemaField } from "../schema/fields";
import { SchemaForm } from "../schema/SchemaForm";
import { Ticks } from "../schema/Ticks";
import { readForm, rebase, type Typed } from "../schema/typed";
import { Loading } from "../ui/Loaded";
import { Section } from "../ui/Page";
import { Badge } from "../ui/Status";
import { useDraft } from "../ui/useDraft";
import { Conflict } from "../zones/Conflict";
import { faultsAt } from "../zones/document";
import { SaveBar } from "../zones/SaveBar";
import { useChange } from "./useChange";

type Draft = { typed: Typed; base: ServerSettings };

/** By heading. These stay together, whether or not they take a restart. */
const NETWORK = {
  Transports: ["tcp", "tcp_public", "webtransport", "webtransport_public"],
  TLS: ["tls_certificate", "tls_key"],
  "Proxies, origins and addresses": [
    "trusted_proxies",
    "address_header",
    "allowed_origins",
    "connections_per_address",
    "exempt_addresses",
  ],
};

const CLUSTER = ["cluster", "cluster_listen", "cluster_public", "node_name", "lease_seconds"];

const needsRestart = ({ schema }: SchemaField) => "x-restart" in schema;

export function SettingsForm({ settings }: { settings: ServerSettings }) {
  const schema = $api.useQuery("get", "/api/settings/schema", {}, { refetchInterval: untilAnswered }).data;
  const isOwner = useCan("owner");
  const [stored, setDraft] = useDraft<Draft>("settings/form");
  const draft = isOwner ? stored : undefined;
  const { typed, base } = draft ?? { typed: {}, base: settings };
  const fields = fieldsOf(schema ?? {});
  const { edits, errors } = readForm(fields, base.values, typed);
  const isStale = base.revision !== settings.revision;
  const isReady = draft && !isStale && Object.keys(errors).length === 0;
  const hold = (next: Draft) => setDraft(Object.keys(next.typed).length > 0 ? next : undefined);
  const discard = () => setDraft(undefined);
  const { faults, unchecked, isSaving, save } = useChange(
    isReady ? { revision: base.revision, edits } : undefined,
    discard,
  );
  if (!schema) return <Loading />;

  const { overridden, pending, in_force } = settings;
  const network = Object.entries(NETWORK).flatMap(([group, keys]) =>
    fields.filter(({ key }) => keys.includes(key)).map((field) => ({ ...field, group })),
  );
  const cluster = fields.filter(({ key }) => CLUSTER.includes(key));
  const byTopic = [...network, ...cluster];
  const others = fields.filter(({ key }) => !byTopic.some((field) => field.key === key));
  const isLatched = (key: string) => key === "cluster" || (key === "script_editing" && !in_force[key]);
  function note(key: string): string | undefined {
    const now = in_force[key] === null ? "unset" : JSON.stringify(in_force[key]);
    if (overridden.includes(key)) return `A flag or a variable makes it ${now}, whatever the file says.`;
    if (pending.includes(key)) return `It is ${now} until the restart.`;
    if (key === "data" && key in typed)
      return "Nothing is moved: stored data and admins stay in the old folder.";
    if (key === "cluster")
      return "It can only be changed in the file itself. A password in it is not shown here.";
    if (byTopic.some((field) => field.key === key && needsRestart(field)))
      return "Applied at the next restart.";
  }
  const part = (title: string, fields: SchemaField[]) => (
    <Section title={title}>
      <SchemaForm
        fields={fields}
        written={base.values}
        typed={typed}
        onChange={(typed) => hold({ typed, base })}
        errors={faultsAt(faults ?? settings.faults, [])}
        disabled={(key) => !isOwner || overridden.includes(key) || isLatched(key)}
        badge={(key) =>
          overridden.includes(key) ? (
            <Badge tone="info">Overridden</Badge>
          ) : (
            pending.includes(key) && <Badge tone="warn">Restart</Badge>
          )
        }
        note={note}
      />
    </Section>
  );

  const keep = () => hold({ typed: rebase(fields, base.values, typed, settings.values), base: settings });
  const waits = fields.some((field) => field.key in typed && needsRestart(field));
  const problem = isStale
    ? "The file has changed. Choose at the top of the page what to keep."
    : (unchecked ?? faults?.[0]?.cause ?? (isReady ? undefined : "Mend the fields that are marked."));
  return (
    <>
      {isStale && !isSaving && (
        <Conflict before={base.toml ?? ""} theirs={settings.toml ?? ""} onKeep={keep} onDiscard={discard}>
          If you keep your changes, they are laid over this version.
        </Conflict>
      )}
      {part(
        "Applied at once",
        others.filter((field) => !needsRestart(field)),
      )}
      {part("Applied at the next restart", others.filter(needsRestart))}
      {part("Network", network)}
      {part("Cluster", cluster)}
      {!isOwner && <p className="muted">Owners can change these.</p>}
      {draft && (
        <SaveBar action="Save" onSave={save} onDiscard={discard}>
          <span className={problem && "error-text"}>
            <Ticks
              text={
                problem ??
                (waits ? "Some of this takes a restart." : "This applies at once, and disconnects nobody.")
              }
            />
          </span>
        </SaveBar>
      )}
    </>
  );
}
