// One page of a room's machines, under the counts by behaviour and state that also filter it.

import type { MachineRow, RoomMachines } from "../../api/schema";
import { NoMatch } from "../../monitor/listing";
import { count, plural } from "../../ui/format";
import { Pager, Table, type Column } from "../../ui/Table";
import { useParams } from "../../ui/useParams";
import { PAGE_SIZE } from "./useMachines";

interface Props {
  machines: RoomMachines;
  /** Of the chosen machine. */
  holder: string;
  behaviour: string;
  state: string;
  offset: number;
  onChoose: (holder: string) => void;
}

export function MachineList({ machines, holder: chosen, behaviour, state, offset, onChoose }: Props) {
  const [, setParams] = useParams();
  const { behaviours, items, total, machine_count } = machines;
  const filter = (behaviour = "", state = "") => setParams({ behaviour, state, skip: null });
  const chip = (label: string, machines: number, wanted: [string, string]) => {
    const isOn = wanted[0] === behaviour && wanted[1] === state;
    return (
      <button
        key={wanted[1]}
        className={wanted[1] ? "small quiet" : "small"}
        aria-pressed={isOn}
        onClick={() => (isOn ? filter() : filter(...wanted))}
      >
        <bdi>{label}</bdi>{" "}
        <span className={machines ? "live-count" : "live-count muted"}>{count(machines)}</span>
      </button>
    );
  };
  const columns: Column<MachineRow>[] = [
    {
      title: "Runs on",
      cell: ({ holder }) => (
        <button className="small mono" aria-pressed={holder === chosen} onClick={() => onChoose(holder)}>
          {holder}
        </button>
      ),
    },
    { title: "Kind", cell: ({ kind }) => kind && <bdi>{kind}</bdi> },
    { title: "Behaviour", cell: ({ behaviour }) => <bdi>{behaviour}</bdi> },
    { title: "State", cell: ({ state }) => <bdi>{state}</bdi> },
  ];
  return (
    <>
      <div className="toolbar">
        <h2>Machines</h2>
        <span className="muted monitor-total">
          {total < machine_count && `${count(total)} of `}
          {plural(machine_count, "machine")}
        </span>
      </div>
      <div className="live-counts">
        {behaviours.map(({ name, count, states }) => (
          <div key={name} role="group" aria-label={`Machines of ${name}`}>
            {chip(name, count, [name, ""])}
            <div>{states.map((state) => chip(state.name, state.count, [name, state.name]))}</div>
          </div>
        ))}
      </div>
      {total > 0 ? (
        <Table columns={columns} rows={items} rowKey={({ holder }) => holder} />
      ) : (
        <NoMatch title="No machine matches just now" onClear={() => filter()} />
      )}
      <Pager
        {...{ offset, total }}
        limit={PAGE_SIZE}
        onOffset={(next) => setParams({ skip: next || null })}
      />
    </>
  );
}
