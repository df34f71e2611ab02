// A room's machines as they run: the chosen one, and the list of all. The URL has the choice and the filters.

import { List, Pause, Play, Workflow } from "lucide-react";
import { use, useEffect, useRef, useState } from "react";

import type { RoomDetail } from "../../api/schema";
import { RoomContext } from "../../monitor/ExcerptTree";
import { wholeNumber } from "../../monitor/listing";
import { Loaded } from "../../ui/Loaded";
import { Empty } from "../../ui/Page";
import { useParams } from "../../ui/useParams";
import { ChosenMachine } from "./ChosenMachine";
import { MachineList } from "./MachineList";
import { useMachines } from "./useMachines";
import "./live.css";

export function MachinesTab({ room }: { room: RoomDetail }) {
  const [param, setParams] = useParams();
  const [isPaused, setPaused] = useState(false);
  const [top, list] = [useRef<HTMLDivElement>(null), useRef<HTMLElement>(null)];
  const isLive = !use(RoomContext).isGone && !isPaused;
  const holder = /^(room|e\.[1-9]\d{0,17})$/.test(param("machine")) ? param("machine") : "";
  const filter = { behaviour: param("behaviour"), state: param("state"), offset: wholeNumber(param("skip")) };
  const query = useMachines(room.id, filter, isLive);
  const first = query.data?.items[0]?.holder;
  useEffect(() => {
    if (!holder && first) setParams({ machine: first });
  }, [holder, first, setParams]);

  const onChoose = (machine: string) => {
    setParams({ machine });
    top.current?.scrollIntoView({ block: "nearest" });
  };
  const controls = (
    <>
      <button onClick={() => list.current?.scrollIntoView()}>
        <List /> All machines
      </button>
      <button onClick={() => setPaused(!isPaused)} title="Holds this page still. The game goes on.">
        {isPaused ? <Play /> : <Pause />} {isPaused ? "Resume" : "Pause"}
      </button>
    </>
  );
  return (
    <div className="stack live">
      <div ref={top} className="live-top" />
      {holder && <ChosenMachine key={holder} {...{ room, holder, isLive, controls }} />}
      <section ref={list} className="card live-list" aria-label="Machines">
        <Loaded query={query}>
          {(machines) =>
            machines.machine_count > 0 ? (
              <MachineList {...{ machines, holder, onChoose }} {...filter} />
            ) : (
              <NoMachines isRhai={room.language === "rhai"} />
            )
          }
        </Loaded>
      </section>
    </div>
  );
}

function NoMachines({ isRhai }: { isRhai: boolean }) {
  const example = isRhai
    ? 'room.add_entity("npc", #{}, #{ behaviour: "guard" })'
    : 'room:add_entity("npc", {}, { behaviour = "guard" })';
  return (
    <Empty icon={Workflow} title="No behaviour runs here">
      The script gives one to an entity with <code>{example}</code>, or to the room with{" "}
      <code>set_behaviour</code>.
    </Empty>
  );
}
