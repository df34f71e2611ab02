// The page of a room that is only on disk: asleep, or stranded there until its script will take it.

import { DoorClosed, Moon, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";

import { $api, api, call } from "../api/client";
import { useCan } from "../api/session";
import { extensionLink } from "../ui/links";
import { Empty, Page } from "../ui/Page";
import { useAction } from "../ui/toast";
import { RoomBadges } from "./badges";
import { CloseRoom } from "./dialogs";

interface Props {
  id: string;
  crumbs: { label: string; href: string }[];
  /** The server's words, if it is stranded. */
  stranded: string | undefined;
}

export function Dormant({ id, crumbs, stranded }: Props) {
  const [isClosing, setClosing] = useState(false);
  const canAct = useCan("operator");
  const rooms = $api.useQuery("get", "/api/rooms", { params: { query: { q: id } } });
  const room = rooms.data?.items.find((room) => room.id === id);
  const waking = useAction(() =>
    call(api.POST("/api/rooms/{room}/wake", { params: { path: { room: id } } })),
  );

  const close = canAct && room && (
    <button className="danger" onClick={() => setClosing(true)}>
      <DoorClosed /> Close room
    </button>
  );
  const wake = canAct && (
    <button className="primary" disabled={waking.isPending} onClick={() => waking.mutate()}>
      Wake
    </button>
  );
  const extension = room?.extension && (
    <Link className="button" href={extensionLink(room.extension)}>
      Open its extension
    </Link>
  );

  return (
    <Page
      title={room?.name ?? id}
      badges={room && <RoomBadges room={room} />}
      crumbs={crumbs}
      actions={close}
    >
      <div className="card">
        {stranded === undefined ? (
          <Empty icon={Moon} title="This room is asleep" action={wake}>
            It is empty, and kept on disk. A join, a post or its next timer wakes it.
          </Empty>
        ) : (
          <Empty icon={TriangleAlert} title="This room cannot come back" action={extension}>
            It is safe on disk, and is tried again with each new version of its script. {stranded}
          </Empty>
        )}
      </div>
      {isClosing && room && <CloseRoom room={room} onClose={() => setClosing(false)} />}
    </Page>
  );
}
