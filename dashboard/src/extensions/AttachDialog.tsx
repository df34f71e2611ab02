// Gives an extension a place in a zone, in one step, and then leads on to the playground.

import { Gamepad2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { $api, api, call, hasCode } from "../api/client";
import type { ExtensionDetail } from "../api/schema";
import { Dialog } from "../ui/Dialog";
import { Choices, Field, Form, type ReadField, SelectField } from "../ui/Form";
import { zoneLink } from "../ui/links";
import { Loaded } from "../ui/Loaded";
import { Empty } from "../ui/Page";
import { Notice } from "../ui/Status";
import { withParams } from "../ui/useParams";

type Place = "room_type" | "room" | "zone_script";

const PLACES: { value: Place; label: string; hint: string }[] = [
  {
    value: "room_type",
    label: "A room type",
    hint: "Rooms are made as players ask for them, and close when empty.",
  },
  { value: "room", label: "A room", hint: "One room that is always there, such as a lobby." },
  {
    value: "zone_script",
    label: "The zone's own script",
    hint: "It sees logins, and takes the calls that name no room.",
  },
];

export function AttachDialog({ extension, onClose }: { extension: ExtensionDetail; onClose: () => void }) {
  const zones = $api.useQuery("get", "/api/zone-files");
  const [attachedTo, setAttachedTo] = useState<string>();

  return (
    <Dialog title={`Attach ${extension.name} to a zone`} onClose={onClose}>
      {attachedTo === undefined ? (
        <Loaded query={zones}>
          {({ items }) =>
            items.length === 0 ? (
              <Empty title="There is no zone yet" action={<Link href="/zones">Create one</Link>}>
                A zone is what players log in to.
              </Empty>
            ) : (
              <AttachForm
                zones={items.map(({ name }) => name)}
                onAttached={setAttachedTo}
                {...{ extension, onClose }}
              />
            )
          }
        </Loaded>
      ) : (
        <div className="form">
          <Notice tone="good">
            {extension.name} is attached to <Link href={zoneLink(attachedTo)}>{attachedTo}</Link>.
          </Notice>
          <div className="form-buttons">
            <button onClick={onClose}>Done</button>
            <Link
              className="button primary"
              href={withParams("/playground", { zone: attachedTo })}
              ref={focus}
            >
              <Gamepad2 /> Try it in the playground
            </Link>
          </div>
        </div>
      )}
    </Dialog>
  );
}

const focus = (element: HTMLElement | null) => element?.focus();

interface FormProps {
  extension: ExtensionDetail;
  zones: string[];
  onAttached: (zone: string) => void;
  onClose: () => void;
}

function AttachForm({ extension, zones, onAttached, onClose }: FormProps) {
  const isForZones = extension.handlers.some((name) => ["on_start", "on_login", "on_logout"].includes(name));
  const [place, setPlace] = useState<Place>(isForZones ? "zone_script" : "room_type");
  const [isTaken, setTaken] = useState(false);

  async function attach(value: ReadField) {
    const zone = value("zone");
    const body = {
      extension: extension.name,
      as: place,
      name: value("name").trim() || undefined,
      replace: isTaken,
    };
    await call(api.POST("/api/zone-files/{zone}/attach", { params: { path: { zone } }, body })).catch(
      (error: Error) => {
        setTaken(hasCode(error, "conflict"));
        throw error;
      },
    );
    onAttached(zone);
  }

  // Leave to replace is for the very place that the refusal spoke of.
  return (
    <div onChange={() => setTaken(false)}>
      <Form action={isTaken ? "Replace it" : "Attach"} danger={isTaken} onSubmit={attach} onCancel={onClose}>
        <SelectField label="Zone" name="zone">
          {zones.map((zone) => (
            <option key={zone} value={zone}>
              {zone}
            </option>
          ))}
        </SelectField>
        <Choices label="As" name="as" choices={PLACES} defaultValue={place} onChange={setPlace} />
        {place !== "zone_script" && (
          <Field
            label="Name"
            name="name"
            maxLength={64}
            defaultValue={extension.name}
            hint="Clients join by this."
          />
        )}
      </Form>
    </div>
  );
}
