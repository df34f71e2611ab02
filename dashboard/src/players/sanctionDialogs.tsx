// Imposing and lifting a ban or a mute.

import { useState } from "react";

import { api, call, refuseField } from "../api/client";
import type { Sanction, SanctionKind } from "../api/schema";
import { FormDialog } from "../ui/Dialog";
import { Choices, Field, type ReadField, SelectField } from "../ui/Form";
import { toast } from "../ui/toast";

const HOUR = 3600;
const TERMS = {
  "10 minutes": 600,
  "1 hour": HOUR,
  "1 day": 24 * HOUR,
  "7 days": 7 * 24 * HOUR,
  "30 days": 30 * 24 * HOUR,
  "1 year": 365 * 24 * HOUR,
};
const KINDS = {
  mute: { label: "Mute", done: "Muted", hint: "They play on, and their words reach nobody." },
  ban: { label: "Ban", done: "Banned", hint: "Their login ends, and later ones are refused." },
};
const KIND_CHOICES = (["mute", "ban"] as const).map((value) => ({ value, ...KINDS[value] }));

interface ImposeProps {
  zone: string;
  /** Without these, the dialog asks. */
  kind?: SanctionKind;
  user?: { id: string; name: string };
  onClose: () => void;
}

/** An id or an address is taken as it is, and anything else as an account's name. */
async function subjectOf(zone: string, text: string): Promise<{ user?: string; address?: string }> {
  if (/^u\.\d+$/.test(text)) return { user: text };
  if (/^\d+(\.\d+){3}$|^[\da-f.]*(:[\da-f.]*){2,}(\/64)?$/i.test(text)) return { address: text };
  const { items } = await call(
    api.GET("/api/zones/{zone}/accounts", { params: { path: { zone }, query: { q: text, limit: 1 } } }),
  );
  const fold = (name: string) => name.normalize("NFKC").toLowerCase();
  if (items[0] && fold(items[0].name) === fold(text)) return { user: items[0].id };
  refuseField("subject", "No account has that name. For a guest, give their id.");
}

export function Impose({ zone, kind: given, user, onClose }: ImposeProps) {
  const [kind, setKind] = useState(given ?? "mute");
  const { label, done, hint } = KINDS[kind];
  async function impose(value: ReadField) {
    const body = {
      ...(user ? { user: user.id } : await subjectOf(zone, value("subject").trim())),
      kind,
      reason: value("reason"),
      seconds: Number(value("seconds")) || undefined,
      with_address: value("with_address") !== "",
    };
    const [made] = await call(api.POST("/api/zones/{zone}/sanctions", { params: { path: { zone } }, body }));
    toast(`${done} ${made?.name ?? made?.address}.`);
  }
  const title = user ? `${label} ${user.name}?` : `Mute or ban in ${zone}`;
  return (
    <FormDialog {...{ title, onClose }} action={label} danger onSubmit={impose}>
      {given && <p>{hint}</p>}
      {!user && (
        <Field label="Who" name="subject" hint="An account’s name, an id such as u.7, or an IP address." />
      )}
      {!given && (
        <Choices label="Sanction" name="kind" choices={KIND_CHOICES} defaultValue={kind} onChange={setKind} />
      )}
      <Field
        label="Reason"
        name="reason"
        required={false}
        maxLength={500}
        hint="Optional. The player may be told."
      />
      <SelectField label="For how long" name="seconds" defaultValue={TERMS["1 day"]}>
        {Object.entries(TERMS).map(([term, seconds]) => (
          <option key={seconds} value={seconds}>
            {term}
          </option>
        ))}
        <option value="">For good</option>
      </SelectField>
      <div>
        <label className="row">
          <input type="checkbox" name="with_address" />
          Also everyone at their address
        </label>
        <small className="muted">Without this, a guest’s sanction still reaches other guests there.</small>
      </div>
    </FormDialog>
  );
}

export function Lift({ zone, sanction, onClose }: { zone: string; sanction: Sanction; onClose: () => void }) {
  const { kind, user, name, address } = sanction;
  const subject = address ?? name ?? user;
  async function lift() {
    await api.POST("/api/zones/{zone}/sanctions/lift", {
      params: { path: { zone } },
      body: { kind, user, address },
    });
    toast(`Lifted the ${kind} on ${subject}.`);
  }
  return (
    <FormDialog
      title={`Lift the ${kind} on ${subject}?`}
      action={`Lift ${kind}`}
      onSubmit={lift}
      onClose={onClose}
    >
      <p>
        {user
          ? `This also lifts a ${kind} on their address that was made with it.`
          : `This is for everyone at that address. A ${kind} that names one of them stays.`}
      </p>
    </FormDialog>
  );
}
