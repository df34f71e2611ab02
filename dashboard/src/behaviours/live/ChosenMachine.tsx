// The chosen machine on its graph, and on those of the behaviours that it nests.

import { MapPin, Pencil, Workflow } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";

import type { LiveMachine, RoomDetail } from "../../api/schema";
import { roomLink } from "../../ui/links";
import { Loaded, useLastError } from "../../ui/Loaded";
import { Empty } from "../../ui/Page";
import { Badge, Notice } from "../../ui/Status";
import { withParams } from "../../ui/useParams";
import { Graph } from "../Graph";
import { behaviourLink } from "../links";
import { ActiveStates, LastTransitions } from "./details";
import { useMachine } from "./useMachines";

interface Props {
  room: RoomDetail;
  /** An entity's id, or "room". */
  holder: string;
  isLive: boolean;
  controls: ReactNode;
}

export function ChosenMachine({ room, holder, isLive, controls }: Props) {
  const query = useMachine(room.id, holder, isLive);
  const error = useLastError(query);
  const gone = error?.code === "not_found" ? error.message : undefined;
  const machine = query.data;
  return (
    <section className="card" aria-label="Chosen machine">
      <div className="toolbar">
        <h2 aria-live="polite">
          {holder === "room" ? (
            "The room"
          ) : (
            <>
              <bdi>{machine?.kind}</bdi> <span className="mono muted">{holder}</span>
            </>
          )}
        </h2>
        {gone ? <Badge>Gone</Badge> : !isLive && <Badge tone="warn">Paused</Badge>}
        <div className="row live-controls">
          {machine?.placed && !gone && (
            <Link className="button" href={withParams(roomLink(room.id), { tab: "map", entity: holder })}>
              <MapPin /> Show on the map
            </Link>
          )}
          {controls}
        </div>
      </div>
      {machine && (gone || room.outdated) && (
        <div className="live-notice" role="status">
          <Notice tone="warn">
            {gone
              ? `${gone} This is how it last was.`
              : "This room runs an older version than the one that the editor shows."}
          </Notice>
        </div>
      )}
      {gone && !machine ? (
        <Empty icon={Workflow} title={gone}>
          Choose another machine from the list.
        </Empty>
      ) : (
        <Loaded query={query}>
          {(machine) => (
            <div className="live-body">
              <Graphs machine={machine} extension={room.extension ?? ""} />
              <div className="live-side">
                <ActiveStates machine={machine} />
                <LastTransitions transitions={machine.transitions} outer={machine.behaviour} />
              </div>
            </div>
          )}
        </Loaded>
      )}
    </section>
  );
}

/** Nested behaviours are drawn whether or not they run, so that the page does not jump as they start and stop. */
function Graphs({ machine, extension }: { machine: LiveMachine; extension: string }) {
  return (
    <div className="live-graphs">
      {machine.definitions.map(({ name, definition }) => {
        const levels = machine.levels.filter(({ behaviour }) => behaviour === name);
        const active = levels.flatMap((level) => level.active);
        const credited = active.flatMap(({ name, credits }) =>
          credits === null ? [] : [[name, `${credits} now`] as const],
        );
        const places = levels.map(({ within }) => within.join("/")).join(", ");
        const last = machine.transitions.find(({ behaviour }) => behaviour === name)?.index ?? null;
        return (
          <div key={name}>
            <div className="row">
              <h3>
                <bdi>{name}</bdi>
              </h3>
              {name !== machine.behaviour && (
                <bdi className="muted">{places ? `inside ${places}` : "nested, not running"}</bdi>
              )}
              <Link
                className="button small quiet live-controls"
                aria-label={`Edit ${name}`}
                href={behaviourLink(extension, name)}
              >
                <Pencil /> Edit
              </Link>
            </div>
            <Graph
              machine={definition}
              label={`The behaviour ${name}`}
              active={active.map(({ name }) => name)}
              suspended={levels.flatMap(({ suspended }) => suspended.map(({ name }) => name))}
              notes={new Map(credited)}
              taken={last === null || levels.length === 0 ? [] : [last]}
            />
          </div>
        );
      })}
    </div>
  );
}
