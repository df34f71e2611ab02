// A behaviour's faults and warnings as a list. Each leads to the state or transition that it is about.

import { CircleAlert, TriangleAlert } from "lucide-react";
import type { Mark } from "./Graph";
import type { Machine, Part } from "./machine";

interface Props {
  machine: Machine;
  marks: Mark[];
  onChoose: (part: Part) => void;
}

function nameOf({ states, transitions }: Machine, { kind, index }: Part): string | undefined {
  const transition = transitions[index];
  return kind === "state" ? states[index]?.name : transition && `${transition.from} → ${transition.to}`;
}

export function Findings({ machine, marks, onChoose }: Props) {
  if (marks.length === 0) return null;
  return (
    <ul className="behaviour-findings" aria-label="Faults and warnings" tabIndex={0}>
      {marks.map(({ tone, text, part }, index) => {
        const [name, Icon] = [part && nameOf(machine, part), tone === "error" ? CircleAlert : TriangleAlert];
        return (
          <li key={index} className={tone}>
            <Icon role="img" aria-label={tone === "error" ? "Fault" : "Warning"} />
            <span>
              {part && name !== undefined && (
                <button className="bare" onClick={() => onChoose(part)}>
                  {name}
                </button>
              )}
              {text}
            </span>
          </li>
        );
      })}
    </ul>
  );
}
