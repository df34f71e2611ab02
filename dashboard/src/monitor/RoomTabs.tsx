// The tabs of a room's page, and the one with its vars and state.

import { lazy, Suspense, type ReactNode } from "react";

import type { RoomDetail } from "../api/schema";
import { useCan } from "../api/session";
import { RecentLog } from "../logs/RecentLog";
import { count } from "../ui/format";
import { Loading, Restricted } from "../ui/Loaded";
import { Empty, Section, Tabs } from "../ui/Page";
import { useParams, withParams } from "../ui/useParams";
import { AddVarButton, ExcerptTree } from "./ExcerptTree";
import { Members } from "./Members";
import { Entities, Handlers, Timers } from "./ScriptTables";
import { Streams } from "./Streams";

/** Apart, because they bring the code editor, the map's gestures and the layout of graphs. */
const Snippets = lazy(async () => ({ default: (await import("./Snippets")).Snippets }));
const MapTab = lazy(async () => ({ default: (await import("../map/MapTab")).MapTab }));
const MachinesTab = lazy(async () => ({
  default: (await import("../behaviours/live/MachinesTab")).MachinesTab,
}));

interface Tab {
  name: string;
  label: string;
  total?: number;
  isOffered: boolean;
  content: ReactNode;
}

export function RoomTabs({ room }: { room: RoomDetail }) {
  const [param] = useParams();
  const [isZone, hasScript] = [room.is_zone_script, Boolean(room.language)];
  const all: Tab[] = [
    { name: "", label: "Data", isOffered: true, content: <Data room={room} /> },
    {
      name: "map",
      label: "Map",
      isOffered: hasScript && !isZone,
      content: <MapTab key={room.id} room={room} />,
    },
    {
      name: "members",
      label: isZone ? "Users" : "Members",
      total: room.members.total,
      isOffered: true,
      content: <Members room={room} />,
    },
    {
      name: "streams",
      label: "Streams",
      total: room.streams.length,
      isOffered: room.streams.length > 0 || param("tab") === "streams",
      content: <Streams streams={room.streams} />,
    },
    {
      name: "entities",
      label: "Entities",
      total: room.entity_count,
      isOffered: hasScript && !isZone,
      content: <Entities room={room} />,
    },
    {
      name: "behaviours",
      label: "Behaviours",
      total: room.machine_count,
      // It stays open when the last machine goes.
      isOffered: room.machine_count > 0 || param("tab") === "behaviours",
      content: (
        <Restricted to="operator">
          <MachinesTab key={room.id} room={room} />
        </Restricted>
      ),
    },
    {
      name: "timers",
      label: "Timers",
      total: room.timer_count,
      isOffered: hasScript,
      content: <Timers room={room} />,
    },
    { name: "handlers", label: "Handlers", isOffered: hasScript, content: <Handlers room={room} /> },
    {
      name: "snippet",
      label: "Snippet",
      isOffered: useCan("code") && hasScript,
      content: <Snippets room={room} />,
    },
  ];
  const tabs = all.filter(({ isOffered }) => isOffered);
  const current = tabs.find(({ name }) => name === param("tab")) ?? tabs[0];

  return (
    <>
      <Tabs
        tabs={tabs.map((tab) => ({
          label: (
            <>
              {tab.label}{" "}
              {tab.total !== undefined && <span className="monitor-count">{count(tab.total)}</span>}
            </>
          ),
          href: withParams(location.pathname, { tab: tab.name }),
          current: tab === current,
        }))}
      />
      <Suspense fallback={<Loading />}>{current?.content}</Suspense>
    </>
  );
}

function Data({ room }: { room: RoomDetail }) {
  const { id, zone, extension, language, state, is_zone_script } = room;
  const vars = { room: id, of: "vars" } as const;
  return (
    <>
      <div className="columns">
        {!is_zone_script && (
          <Section
            title="Vars"
            note="Every member sees these."
            padded
            controls={<AddVarButton source={vars} />}
          >
            <div className="monitor-data">
              <ExcerptTree label="Vars" excerpt={room.vars} source={vars} />
            </div>
          </Section>
        )}
        {language && (
          <Section title="State" note="Only the script sees this." padded>
            <Restricted to="operator">
              <div className="monitor-data">
                {state && <ExcerptTree label="State" excerpt={state} source={{ room: id, of: "state" }} />}
              </div>
            </Restricted>
          </Section>
        )}
        {is_zone_script && !language && (
          <div className="card">
            <Empty title={extension ? `${extension} has not loaded` : "This zone has no script of its own"}>
              A zone’s script admits or refuses logins, writes profiles, and takes the calls that name no
              room.
            </Empty>
          </div>
        )}
      </div>
      <Section title="Log">
        <RecentLog filter={is_zone_script ? { zone, extension: extension ?? "" } : { room: id }} />
      </Section>
    </>
  );
}
