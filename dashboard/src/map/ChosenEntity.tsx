// The entity that is chosen on the map, with its fields as they change.

import { Crosshair, Radar, X } from "lucide-react";
import { Link } from "wouter";

import type { MapEntity, MapPoint } from "../api/schema";
import { MachineLink } from "../behaviours/live/MachineLink";
import { ExcerptTree } from "../monitor/ExcerptTree";
import { useLook } from "../monitor/Look";
import { userLink } from "../ui/links";
import { Loaded, useLastError } from "../ui/Loaded";
import { Facts } from "../ui/Status";
import { useParams } from "../ui/useParams";
import { place } from "./words";

interface Props {
  room: string;
  /** "" if none is chosen. */
  id: string;
  /** Absent once it is gone, or has no position. */
  entity?: MapEntity;
  names: Map<string, string>;
  /** Of the member whose range is shown. */
  memberName: string;
  isDeep: boolean;
  /** Whether the room has machines, and this admin may watch them. */
  isWatchable: boolean;
  onFind: (point: MapPoint) => void;
  onClose: () => void;
}

export function ChosenEntity(props: Props) {
  const { room, id, entity, names, memberName, isDeep, isWatchable, onFind, onClose } = props;
  const [param, setParams] = useParams();
  const { kind, owner, at, sent } = entity ?? {};
  const facts = {
    Owner: owner && <Link href={userLink(owner)}>{names.get(owner) ?? owner}</Link>,
    Position: at && place(at, isDeep),
    Sent: sent === undefined ? undefined : `${sent ? "To" : "Not to"} ${memberName}`,
  };
  return (
    <section className="stack" aria-label="Chosen entity">
      <div className="map-chosen-head">
        <h3 aria-live="polite">
          {id ? (
            <>
              <bdi>{kind}</bdi> <span className="mono muted">{id}</span>
            </>
          ) : (
            <small className="muted">Choose an entity to see its fields.</small>
          )}
        </h3>
        {id && (
          <button className="quiet small icon" aria-label="Choose none" title="Close" onClick={onClose}>
            <X />
          </button>
        )}
      </div>
      {at && (
        <>
          <Facts facts={facts} />
          <div className="row">
            <button className="small" onClick={() => onFind(at)}>
              <Crosshair /> Centre
            </button>
            {owner && owner !== param("range") && (
              <button className="small" onClick={() => setParams({ range: owner })}>
                <Radar /> Owner’s range
              </button>
            )}
          </div>
        </>
      )}
      {id && isWatchable && <MachineLink room={room} entity={id} />}
      {id && <Fields key={id} {...{ room, id }} />}
    </section>
  );
}

function Fields({ room, id }: { room: string; id: string }) {
  const source = { room, id, of: "entity" } as const;
  const query = useLook(source);
  const isGone = useLastError(query)?.code === "not_found";
  return (
    <>
      {isGone && <p className="muted">It is gone.{query.data && " This is how it last was."}</p>}
      {(!isGone || query.data) && (
        <div className="monitor-data">
          <Loaded query={query}>
            {(excerpt) => <ExcerptTree label="Fields" {...{ excerpt, source }} />}
          </Loaded>
        </div>
      )}
    </>
  );
}
