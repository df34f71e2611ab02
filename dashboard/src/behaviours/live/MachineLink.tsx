// An entity's behaviour and state in one line, which leads to its machine. Nothing for an entity without one.

import { Workflow } from "lucide-react";
import { use } from "react";
import { Link } from "wouter";

import { POLL_MS } from "../../api/queries";
import { RoomContext } from "../../monitor/ExcerptTree";
import { roomLink } from "../../ui/links";
import { withParams } from "../../ui/useParams";
import { useMachine } from "./useMachines";

export function MachineLink({ room, entity }: { room: string; entity: string }) {
  const { data, error } = useMachine(room, entity, !use(RoomContext).isGone, POLL_MS);
  if (!data || error?.code === "not_found") return null;
  return (
    <p>
      <Link href={withParams(roomLink(room), { tab: "behaviours", machine: entity })}>
        <Workflow /> Watch <bdi>{data.behaviour}</bdi>
      </Link>{" "}
      <span className="muted">
        in <bdi>{data.state}</bdi>
      </span>
    </p>
  );
}
