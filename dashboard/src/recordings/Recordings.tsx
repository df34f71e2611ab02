// The files that rooms have recorded, to download and replay.

import { keepPreviousData } from "@tanstack/react-query";
import { Clapperboard, Download, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";

import { $api, api, call } from "../api/client";
import type { Recording } from "../api/schema";
import { ListPager, NoMatch, useListing, ZoneFilter } from "../monitor/listing";
import { useNodeColumn } from "../nodes/mentions";
import { SearchBox } from "../ui/Controls";
import { FormDialog } from "../ui/Dialog";
import { bytes, dateTime, duration, plural } from "../ui/format";
import { roomLink, zoneLink } from "../ui/links";
import { Loaded, Restricted } from "../ui/Loaded";
import { Empty, Page } from "../ui/Page";
import { Badge } from "../ui/Status";
import { type Column, Table } from "../ui/Table";
import "../monitor/monitor.css";
import "./recordings.css";

export function Recordings() {
  const description = (
    <>
      Download one, and <code>innkeep replay FILE</code> runs its room again. It holds all of that room’s
      secrets.
    </>
  );
  return (
    <Page title="Recordings" description={description}>
      <div className="card">
        <Restricted to="owner">
          <Files />
        </Restricted>
      </div>
    </Page>
  );
}

function Files() {
  const { given, filter, query, isFiltered, clear } = useListing(["zone", "room"], {});
  const [{ zone, offset, limit }, room] = [query, given("room")];
  const recordings = $api.useQuery(
    "get",
    "/api/recordings",
    { params: { query: { zone, room, offset, limit } } },
    { placeholderData: keepPreviousData },
  );
  const [doomed, setDoomed] = useState<Recording | null>(null);
  const nodeColumn = useNodeColumn();

  return (
    <>
      <div className="toolbar">
        <SearchBox label="A room’s name or id" value={room ?? ""} onChange={(room) => filter({ room })} />
        <ZoneFilter />
        <span className="muted monitor-total">
          {recordings.data && plural(recordings.data.total, "recording")}
        </span>
      </div>
      <Loaded query={recordings}>
        {({ items, total }) => (
          <>
            {items.length > 0 && (
              <Table columns={columns(nodeColumn, setDoomed)} rows={items} rowKey={({ file }) => file} />
            )}
            {total === 0 &&
              (isFiltered ? <NoMatch title="No recording matches" onClear={clear} /> : <NoRecordings />)}
            <ListPager total={total} />
          </>
        )}
      </Loaded>
      {doomed && <DeleteRecording recording={doomed} onClose={() => setDoomed(null)} />}
    </>
  );
}

const columns = (
  node: Column<Recording>[],
  onDelete: (recording: Recording) => void,
): Column<Recording>[] => [
  {
    title: "Room",
    cell: ({ room, room_name, running }) => (
      <span className="row">
        <strong>{running ? <Link href={roomLink(room)}>{room_name}</Link> : room_name}</strong>
        <span className="mono muted">{room}</span>
        {running && <Badge tone="good">Recording</Badge>}
      </span>
    ),
  },
  { title: "Zone", cell: ({ zone }) => <Link href={zoneLink(zone)}>{zone}</Link> },
  { title: "Extension", cell: ({ extension }) => extension ?? <span className="muted">Relay room</span> },
  ...node,
  { title: "Started", cell: ({ started_at }) => <time dateTime={started_at}>{dateTime(started_at)}</time> },
  { title: "Length", kind: "number", cell: length },
  { title: "Size", kind: "number", cell: (recording) => bytes(recording.bytes) },
  {
    title: "Actions",
    kind: "actions",
    cell: (recording) => (
      <span className="recording-actions">
        <a
          className="button quiet icon"
          href={`/api/recordings/${encodeURIComponent(recording.file)}`}
          download
          aria-label={`Download ${recording.file}`}
          title={recording.running ? "Download up to now" : "Download"}
        >
          <Download />
        </a>
        <button
          className="quiet icon"
          disabled={recording.running}
          aria-label={`Delete ${recording.file}`}
          title={recording.running ? "It can be deleted once it has ended" : "Delete"}
          onClick={() => onDelete(recording)}
        >
          <Trash2 />
        </button>
      </span>
    ),
  },
];

/** To the second, since that is how often the file is written. */
function length({ started_at, written_at }: Recording): string {
  const seconds = Math.round((Date.parse(written_at) - Date.parse(started_at)) / 1000);
  return duration(Math.max(seconds, 1) * 1000);
}

function NoRecordings() {
  const action = (
    <Link className="button" href="/zones">
      Go to Zones
    </Link>
  );
  return (
    <Empty icon={Clapperboard} title="No room has been recorded" action={action}>
      Turn on Record for a room or a room type, or write <code>record = true</code> in its zone file. Rooms
      that are open begin at once.
    </Empty>
  );
}

function DeleteRecording({ recording, onClose }: { recording: Recording; onClose: () => void }) {
  const { file, room_name, started_at } = recording;
  const remove = () => call(api.DELETE("/api/recordings/{file}", { params: { path: { file } } }));
  return (
    <FormDialog
      title="Delete this recording?"
      action="Delete recording"
      danger
      onSubmit={remove}
      onClose={onClose}
    >
      <p>
        The recording of {room_name} from {dateTime(started_at)} is deleted for good. Backups do not hold
        recordings.
      </p>
    </FormDialog>
  );
}
