// A behaviour as a picture: a box for each state, and a labelled arrow for each transition.

import { CircleAlert, Plus, TriangleAlert, Workflow } from "lucide-react";
import { type ReactNode, useId, useMemo, useRef } from "react";
import { Link } from "wouter";
import { Empty } from "../ui/Page";
import { type Box, layOut, MOST_DRAWN } from "./layout";
import { isSame, type Machine, type Part } from "./machine";
import { useInView, useScale } from "./framing";
import { useLinking } from "./useLinking";
import { type Line, stateInWords, stateLines, transitionInWords, transitionLines } from "./words";
import "./graph.css";

export interface Mark {
  part?: Part;
  tone: "error" | "warn";
  text: string;
}

interface Props {
  machine: Machine;
  label: string;
  /** Names of states. */
  active?: readonly string[];
  suspended?: readonly string[];
  /** A short badge for a state, by its name. */
  notes?: ReadonlyMap<string, string>;
  /** Indexes of transitions. */
  taken?: readonly number[];
  /** Where a nested machine is. */
  linkTo?: (behaviour: string) => string;
  marks?: Mark[];
  chosen?: Part;
  /** Makes states and transitions buttons. A press beside them chooses none. */
  onChoose?: (part?: Part) => void;
  /** Lets transitions be drawn, between states given by index. */
  onLink?: (from: number, to: number) => void;
}

export function Graph(props: Props) {
  const { states, transitions } = props.machine;
  if (states.length <= MOST_DRAWN.states && transitions.length <= MOST_DRAWN.transitions) {
    return <Drawn {...props} />;
  }
  return (
    <Empty icon={Workflow} title="This behaviour is too large to draw">
      The picture holds up to {MOST_DRAWN.states} states and {MOST_DRAWN.transitions} transitions.
    </Empty>
  );
}

const classes = (...names: (string | false | undefined)[]) => names.filter(Boolean).join(" ");

function place({ x, y, width, height }: Box) {
  return { left: x - width / 2, top: y - height / 2, width, height };
}

function Drawn({ machine, label, linkTo, marks = [], chosen, onChoose, onLink, ...live }: Props) {
  // By its text, since each poll brings an equal machine that is another object.
  const text = JSON.stringify(machine);
  const { width, height, states, arrows } = useMemo(() => layOut(JSON.parse(text) as Machine), [text]);
  const [frame, sheet, head] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null), useId()];
  const scale = useScale(frame, width);
  useInView(frame, ".graph-sheet > .chosen", `${chosen?.kind} ${chosen?.index}`);
  const linking = useLinking(sheet, scale, onLink);
  const source = states[linking.from ?? -1];

  const marksOf = (part: Part) => marks.filter((mark) => isSame(mark.part, part));
  const toneOf = (part: Part) =>
    (marksOf(part).find(({ tone }) => tone === "error") ?? marksOf(part)[0])?.tone;
  const looks = machine.transitions.map(({ stackable }, index) => {
    const part: Part = { kind: "transition", index };
    const isTaken = live.taken?.includes(index);
    return classes(
      stackable.length > 0 && "stackable",
      toneOf(part),
      isTaken && "taken",
      isSame(chosen, part) && "chosen",
    );
  });

  function face(part: Part, words: string, children: ReactNode) {
    const [tone, texts] = [toneOf(part), marksOf(part).map(({ text }) => text)];
    const said = [words, ...texts].join(". ");
    const shared = { className: "graph-face bare", "aria-label": said, title: said };
    const flag = tone && (
      <span className="graph-flag">{tone === "error" ? <CircleAlert /> : <TriangleAlert />}</span>
    );
    const press = () => (source && part.kind === "state" ? linking.finish(part.index) : onChoose?.(part));
    return onChoose ? (
      <button type="button" {...shared} aria-pressed={isSame(chosen, part)} onClick={press}>
        {children}
        {flag}
      </button>
    ) : (
      <div role="img" {...shared}>
        {children}
      </div>
    );
  }

  return (
    <div
      ref={frame}
      className={classes("graph", source && "linking")}
      role="group"
      aria-label={label}
      tabIndex={0}
      onKeyDown={({ key }) => key === "Escape" && (source ? linking.finish() : onChoose?.())}
      onClick={({ target }) => {
        if ((target as Element).closest("button, a, g")) return;
        if (source) linking.finish();
        else onChoose?.();
      }}
    >
      {onLink && (
        <p className="graph-hint" role="status">
          {source && <span>Choose the state that {source.state.name} leads to. Esc gives up.</span>}
        </p>
      )}
      <div className="graph-paper" style={{ width: Math.floor(width * scale), height: height * scale }}>
        <div ref={sheet} className="graph-sheet" style={{ width, height, scale }}>
          <svg width={width} height={height} aria-hidden>
            {arrows.map(({ path }, index) => (
              <g
                key={index}
                className={`graph-arrow ${looks[index]}`}
                onClick={() => onChoose?.({ kind: "transition", index })}
              >
                <marker
                  id={head + index}
                  markerUnits="userSpaceOnUse"
                  refX="8"
                  refY="4.5"
                  markerWidth="9"
                  markerHeight="9"
                  orient="auto"
                >
                  <path d="M0,0L9,4.5L0,9z" />
                </marker>
                <path d={path} markerEnd={`url(#${head}${index})`} />
                {onChoose && <path className="graph-reach" d={path} />}
              </g>
            ))}
            {source && linking.pointer && (
              <path
                className="graph-thread"
                d={`M${source.box.x},${source.box.y}L${linking.pointer.x},${linking.pointer.y}`}
              />
            )}
          </svg>
          {states.map(({ state, box }, index) => {
            const { name, initial, machine: nested } = state;
            if (index >= machine.states.length) {
              return (
                <div key={index} className="graph-state missing" style={place(box)}>
                  <div className="graph-face" role="img" aria-label={`There is no state ${name}`}>
                    <strong>{name}</strong>
                  </div>
                </div>
              );
            }
            const part: Part = { kind: "state", index };
            const now = live.active?.includes(name)
              ? "active"
              : live.suspended?.includes(name) && "suspended";
            const note = live.notes?.get(name);
            return (
              <div
                key={index}
                className={classes(
                  "graph-state",
                  initial && "initial",
                  now,
                  toneOf(part),
                  isSame(chosen, part) && "chosen",
                )}
                style={place(box)}
                data-state={index}
              >
                {face(
                  part,
                  [stateInWords(state), now, note].filter(Boolean).join(", "),
                  <>
                    <strong>{name}</strong>
                    <Lines lines={stateLines(state)} />
                  </>,
                )}
                {nested && <Nested name={nested} href={linkTo?.(nested)} />}
                {note && (
                  <span className="graph-note" aria-hidden>
                    {note}
                  </span>
                )}
                {onLink && (
                  <button
                    type="button"
                    className="graph-handle bare"
                    aria-label={`Draw a transition from ${name}`}
                    title="Drag to a state, to draw a transition"
                    {...linking.handleOf(index)}
                  >
                    <Plus />
                  </button>
                )}
              </div>
            );
          })}
          {machine.transitions.map((transition, index) => (
            <div key={index} className={`graph-label ${looks[index]}`} style={place(arrows[index]!.label)}>
              {face(
                { kind: "transition", index },
                transitionInWords(transition),
                <Lines lines={transitionLines(transition)} />,
              )}
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}

function Lines({ lines }: { lines: Line[] }) {
  return lines.map(({ kind, text }, index) => (
    <span key={index} className={`graph-line ${kind}`}>
      {text}
    </span>
  ));
}

function Nested({ name, href }: { name: string; href?: string }) {
  return (
    <div className="graph-nested">
      <Workflow />
      {href ? <Link href={href}>{name}</Link> : <span>{name}</span>}
    </div>
  );
}
