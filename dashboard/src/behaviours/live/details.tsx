// What a machine's graph cannot show: times, the stack, credits, and the last transitions with their causes.

import type { LiveMachine, MachineLevel, TakenTransition } from "../../api/schema";
import { duration, figure, plural } from "../../ui/format";
import { Badge } from "../../ui/Status";

/** Tenths of a second throughout the first minute, so that a running time keeps its width. */
const elapsed = (ms: number): string => (ms < 60_000 ? `${(ms / 1000).toFixed(1)} s` : duration(ms));

export function ActiveStates({ machine }: { machine: LiveMachine }) {
  const { levels, rate, field } = machine;
  return (
    <section className="stack" aria-label="Active states">
      <h3>Active states</h3>
      {levels[0] && <Level level={levels[0]} levels={levels} />}
      <small className="muted">
        {rate === null ? "Steps at each tick" : `Steps ${figure(rate)} times a second`}
        {field !== null && (
          <>
            , and keeps <code>{field}</code>
          </>
        )}
        .
      </small>
    </section>
  );
}

function Level({ level, levels }: { level: MachineLevel; levels: MachineLevel[] }) {
  const inside = (state: string) => {
    const path = JSON.stringify([...level.within, state]);
    const nested = levels.find(({ within }) => JSON.stringify(within) === path);
    return nested && <Level level={nested} levels={levels} />;
  };
  return (
    <ul className="live-states">
      {level.active.map(({ name, for_ms, latency_left_ms, credits }) => (
        <li key={name}>
          <div className="live-line">
            <strong>
              <bdi>{name}</bdi>
            </strong>
            {credits !== null && <Badge tone="info">{plural(credits, "credit")}</Badge>}
            {latency_left_ms > 0 && <Badge tone="warn">held {elapsed(latency_left_ms)} more</Badge>}
            <span className="muted">for {elapsed(for_ms)}</span>
          </div>
          {inside(name)}
        </li>
      ))}
      {level.suspended.map(({ name, event }, depth) => (
        <li key={depth} className="live-suspended">
          <div className="live-line">
            <bdi>{name}</bdi>
            <span className="muted">
              suspended by <code>{event}</code>
            </span>
          </div>
        </li>
      ))}
    </ul>
  );
}

export function LastTransitions({ transitions, outer }: { transitions: TakenTransition[]; outer: string }) {
  return (
    <section className="stack" aria-label="Last transitions">
      <h3>Last transitions</h3>
      {transitions.length === 0 ? (
        <p className="muted">None so far.</p>
      ) : (
        <ol className="live-transitions" aria-label="Newest first">
          {transitions.map((transition, age) => (
            <li key={age}>
              <div className="live-line">
                <span>
                  <bdi>{transition.from}</bdi> → <bdi>{transition.to}</bdi>
                </span>
                <span className="muted">{elapsed(transition.ago_ms)} ago</span>
              </div>
              <small className="muted">
                <Cause {...transition} />
                {transition.behaviour !== outer && (
                  <>
                    , in <bdi>{transition.behaviour}</bdi>
                  </>
                )}
              </small>
            </li>
          ))}
        </ol>
      )}
    </section>
  );
}

const CAUSES: Record<TakenTransition["cause"], string> = {
  event: "on",
  interruption: "interrupted by",
  resumption: "the interruption ended",
  time_out: "timed out",
  guard: "its guard passed",
  always: "always open",
};

function Cause({ cause, event }: TakenTransition) {
  return (
    <>
      {CAUSES[cause]}
      {event !== null && (
        <>
          {" "}
          <code>{event}</code>
        </>
      )}
    </>
  );
}
