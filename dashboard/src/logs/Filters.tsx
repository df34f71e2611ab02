// The controls that choose which lines are shown.

import { ListFilter, X } from "lucide-react";
import { useState } from "react";
import { refuseField } from "../api/client";
import { SearchBox } from "../ui/Controls";
import { FormDialog } from "../ui/Dialog";
import { Field, type ReadField } from "../ui/Form";
import { dateTime } from "../ui/format";
import { type ParamChanges, useParams } from "../ui/useParams";
import { LABELS, type LogFilter } from "./filter";
import { spellTime } from "./Line";

const MINUTES_BACK = { "Last 5 minutes": 5, "Last hour": 60, "Last 24 hours": 1440, "Last 7 days": 10_080 };
const CHIPS = [...LABELS, "since", "until"] as const;

export function Filters({ filter }: { filter: LogFilter }) {
  const [, setParams] = useParams();
  const [isChoosing, setChoosing] = useState(false);
  const change = (changes: ParamChanges, push = true) => setParams({ ...changes, line: null }, { push });
  const chips = CHIPS.flatMap((name) => (filter[name] ? [{ name, value: filter[name] }] : []));

  function chooseTime(choice: string) {
    if (choice === "range") return setChoosing(true);
    const since = choice && new Date(Date.now() - Number(choice) * 60_000).toISOString();
    change({ since, until: null });
  }

  return (
    <div className="toolbar logs-filters">
      <SearchBox label="Search the log" value={filter.text ?? ""} onChange={(q) => change({ q }, false)} />
      <select
        aria-label="Level"
        value={filter.level === "debug" ? "" : (filter.level ?? "")}
        onChange={(event) => change({ level: event.target.value })}
      >
        <option value="">All levels</option>
        <option value="info">Info and above</option>
        <option value="warn">Warnings and errors</option>
        <option value="error">Errors</option>
      </select>
      <select
        aria-label="Time"
        value={(filter.since ?? filter.until) ? "set" : ""}
        onChange={(event) => chooseTime(event.target.value)}
      >
        <option value="">Any time</option>
        <option value="set" hidden>
          Time range
        </option>
        {Object.entries(MINUTES_BACK).map(([label, minutes]) => (
          <option key={label} value={minutes}>
            {label}
          </option>
        ))}
        <option value="range">From … until …</option>
      </select>
      <button type="button" onClick={() => setChoosing(true)}>
        <ListFilter /> Filters
      </button>
      {chips.map(({ name, value }) => (
        <button
          key={name}
          type="button"
          className="logs-chip"
          title="Remove this filter"
          onClick={() => change({ [name]: null })}
        >
          <span className="muted">{name}</span>{" "}
          <bdi>{name === "since" || name === "until" ? spellTime(value, dateTime) : value}</bdi>
          <X aria-label="Remove this filter" />
        </button>
      ))}
      {isChoosing && <MoreFilters filter={filter} onChoose={change} onClose={() => setChoosing(false)} />}
    </div>
  );
}

interface MoreProps {
  filter: LogFilter;
  onChoose: (changes: ParamChanges) => void;
  onClose: () => void;
}

function MoreFilters({ filter, onChoose, onClose }: MoreProps) {
  function submit(value: ReadField) {
    const [since, until] = ["since", "until"].map(
      (name) => value(name) && new Date(value(name)).toISOString(),
    );
    if (since && until && until < since) {
      refuseField("until", "The range ends before it begins.");
    }
    onChoose({ ...Object.fromEntries(LABELS.map((label) => [label, value(label).trim()])), since, until });
    return Promise.resolve();
  }
  const text = { required: false, maxLength: 200 };
  const time = { required: false, type: "datetime-local", step: 1, max: "9998-12-31T23:59:59" };

  return (
    <FormDialog title="Filter the log" action="Apply" onSubmit={submit} onClose={onClose}>
      <div className="logs-fields">
        <Field label="Zone" name="zone" defaultValue={filter.zone} {...text} />
        <Field label="Extension" name="extension" defaultValue={filter.extension} {...text} />
        <Field label="Room" name="room" hint="Its id, such as r.12" defaultValue={filter.room} {...text} />
        <Field label="User" name="user" hint="Their id, such as u.34" defaultValue={filter.user} {...text} />
        <Field
          label="From"
          name="since"
          hint="In your time zone"
          defaultValue={local(filter.since)}
          {...time}
        />
        <Field label="Until" name="until" defaultValue={local(filter.until)} {...time} />
      </div>
    </FormDialog>
  );
}

/** As a `datetime-local` field spells it. */
function local(time = ""): string {
  const moment = new Date(time);
  if (Number.isNaN(moment.getTime())) return "";
  return new Date(moment.getTime() - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}
