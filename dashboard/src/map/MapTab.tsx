// A room's entities on a live map, with one member's range. The URL has the member, the entity and the plane.

import { FlipVertical2, LocateFixed, Map as MapIcon, Pause, Play } from "lucide-react";
import { use, useEffect, useId, useState } from "react";

import type { RoomDetail, RoomMap } from "../api/schema";
import { useCan } from "../api/session";
import { RoomContext } from "../monitor/ExcerptTree";
import { Segmented } from "../ui/Controls";
import { plural } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Empty } from "../ui/Page";
import { useParams } from "../ui/useParams";
import { isInSight, PLANES, type Camera, type PlaneName } from "./camera";
import { ChosenEntity } from "./ChosenEntity";
import { EntityList } from "./EntityList";
import { Legend } from "./Legend";
import { useLooks } from "./looks";
import { MapCanvas } from "./MapCanvas";
import { Summary } from "./Summary";
import { useCamera } from "./useCamera";
import { useMap } from "./useMap";
import "./map.css";

/** The most entities that the server puts on a map. */
const MOST_MARKS = 3000;

const PLANE_OPTIONS = Object.keys(PLANES).map((name) => ({
  value: name as PlaneName,
  label: [...name].join("–"),
}));

export function MapTab({ room }: { room: RoomDetail }) {
  const [param] = useParams();
  const [isPaused, setPaused] = useState(false);
  const [wasPlaced, setPlaced] = useState(false);
  const idIn = (name: string, form: RegExp) => (form.test(param(name)) ? param(name) : "");
  const [member, entity] = [idIn("range", /^u\.[1-9]\d{0,17}$/), idIn("entity", /^e\.[1-9]\d{0,17}$/)];
  const isLive = !use(RoomContext).isGone && !isPaused;
  const [query, narrow] = useMap({ room: room.id, member, entity, isLive });
  // Once there is a map it stays, though the last shot or player may go.
  if (query.data?.extent && !wasPlaced) setPlaced(true);

  return (
    <div className="card map">
      <Loaded query={query}>
        {(map) =>
          wasPlaced ? (
            <Drawn
              {...{ map, member, entity, narrow, isPaused, setPaused }}
              room={room.id}
              hasMachines={room.machine_count > 0}
              isOfMember={!query.isPlaceholderData}
            />
          ) : (
            <Unplaced count={map.entity_count} isRhai={room.language === "rhai"} />
          )
        }
      </Loaded>
    </div>
  );
}

function Unplaced({ count, isRhai }: { count: number; isRhai: boolean }) {
  const example = isRhai
    ? 'room.add_entity("crate", #{ x: 4, y: 2 })'
    : 'room:add_entity("crate", { x = 4, y = 2 })';
  return (
    <Empty icon={MapIcon} title="Nothing to draw yet">
      {count > 0 && `The room has ${plural(count, "entity", "entities")}, but none with a position. `}
      An entity is on the map once it has the fields <code>x</code> and <code>y</code>, as after{" "}
      <code>{example}</code>.
    </Empty>
  );
}

interface DrawnProps {
  room: string;
  map: RoomMap;
  member: string;
  entity: string;
  /** False while the map is still the one from before `member` was chosen. */
  isOfMember: boolean;
  hasMachines: boolean;
  narrow: (camera: Camera | undefined) => void;
  isPaused: boolean;
  setPaused: (isPaused: boolean) => void;
}

function Drawn(props: DrawnProps) {
  const { room, map, member, entity, isOfMember, hasMachines, narrow, isPaused, setPaused } = props;
  const isWatchable = useCan("operator") && hasMachines;
  const [param, setParams] = useParams();
  const [hidden, setHidden] = useState<string[]>([]);
  const [looks, summaryId] = [useLooks(map.kinds), useId()];
  const name = PLANE_OPTIONS.find(({ value }) => value === param("plane"))?.value ?? "xy";
  const plane = { name, isFlipped: param("flip") !== "" };
  const steering = useCamera(map, plane, member);
  const { camera } = steering;
  useEffect(() => narrow(map.placed_count > MOST_MARKS ? camera : undefined));

  const isDeep = name !== "xy" || Boolean(map.extent?.min[2] || map.extent?.max[2]);
  const names = new Map(map.members.map(({ id, name }) => [id, name]));
  const entities = map.entities.filter(({ kind, at }) => !hidden.includes(kind) && isInSight(camera, at));
  const chosen = map.entities.find(({ id }) => id === entity);
  const picture = { camera, entities, looks, names, chosen, range: map.range };
  const onChoose = (entity: string | null) => setParams({ entity });
  const memberName = member && (names.get(member) ?? member);

  return (
    <>
      <div className="toolbar">
        <select
          aria-label="Range of"
          className="map-members"
          value={member}
          onChange={({ target }) => setParams({ range: target.value })}
        >
          <option value="">Choose a member’s range…</option>
          {[...names].map(([id, name]) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
          {member && !names.has(member) && <option value={member}>{member}</option>}
        </select>
        {member && (
          <button
            aria-pressed={steering.isFollowing}
            onClick={steering.isFollowing ? () => steering.move(1, [0, 0]) : steering.follow}
          >
            <LocateFixed /> Follow
          </button>
        )}
        <div className="row map-view">
          {isDeep && (
            <Segmented
              label="Plane"
              options={PLANE_OPTIONS}
              value={name}
              onChange={(plane) => setParams({ plane: plane === "xy" ? null : plane })}
            />
          )}
          <button
            aria-pressed={plane.isFlipped}
            title="Makes the second axis grow upwards"
            onClick={() => setParams({ flip: plane.isFlipped ? null : 1 })}
          >
            <FlipVertical2 /> Flip
          </button>
          <button onClick={() => setPaused(!isPaused)}>
            {isPaused ? <Play /> : <Pause />} {isPaused ? "Resume" : "Pause"}
          </button>
        </div>
      </div>
      <div className="map-body">
        <MapCanvas {...{ picture, steering, isDeep, onChoose }} describedBy={summaryId} />
        <div className="map-side">
          <Summary id={summaryId} {...{ map, entities, isDeep }} member={isOfMember ? memberName : ""} />
          <Legend kinds={map.kinds} {...{ looks, hidden }} onHidden={setHidden} />
          <ChosenEntity
            {...{ room, names, isDeep, isWatchable, memberName }}
            id={entity}
            entity={chosen}
            onFind={steering.centreOn}
            onClose={() => onChoose(null)}
          />
        </div>
      </div>
      <EntityList {...{ entities, names, isDeep, onChoose }} hasRange={map.range !== null} />
    </>
  );
}
