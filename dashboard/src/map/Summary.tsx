// What the map shows, in words.

import type { MapEntity, MapRange, RoomMap } from "../api/schema";
import { count, plural } from "../ui/format";
import { coordinate, place } from "./words";

interface Props {
  id: string;
  map: RoomMap;
  /** Those that are drawn. */
  entities: MapEntity[];
  /** The name of the member whose range is asked for, or "". */
  member: string;
  isDeep: boolean;
}

export function Summary({ id, map, entities, member, isDeep }: Props) {
  const { entity_count, placed_count, area_count, range } = map;
  const sent = entities.filter(({ sent }) => sent).length;
  return (
    <section id={id} className="stack" aria-label="Summary">
      <p>
        <strong>
          {count(entities.length)} of {plural(placed_count, "entity", "entities")}
        </strong>{" "}
        drawn.{" "}
        <span className="muted">
          {map.entities.length < area_count && "This is a sample: zoom in for all. "}
          {entity_count > placed_count && `${count(entity_count - placed_count)} more without a position.`}
        </span>
      </p>
      {member && range && (
        <p>
          <strong>
            <bdi>{member}</bdi> is sent {count(sent)}
          </strong>{" "}
          of them{sent < entities.length && "; the rest are dimmed"}.{" "}
          <span className="muted">{rangeText(range, isDeep)}</span>
        </p>
      )}
      {member && !range && (
        <p>
          <bdi>{member}</bdi> is not in this room.
        </p>
      )}
    </section>
  );
}

function rangeText({ eyes, enter_radius, leave_radius }: MapRange, isDeep: boolean): string {
  if (enter_radius === null || leave_radius === null) {
    return "The room has no view_radius, so distance hides nothing.";
  }
  const [eye] = eyes;
  if (!eye) return "They have no viewpoint and no entity that gives sight, so nothing is in range.";
  const from = eyes.length > 1 ? `any of their ${count(eyes.length)} eyes` : `(${place(eye, isDeep)})`;
  const radii = `within ${coordinate(enter_radius)} of ${from}, and leave beyond ${coordinate(leave_radius)}`;
  return `Entities enter ${radii}, the dashed line.${isDeep ? " Distance counts all three axes." : ""}`;
}
