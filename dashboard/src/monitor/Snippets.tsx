// Runs an owner's code in a live room, and keeps what the latest runs gave.

import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { use, useEffect, useSyncExternalStore } from "react";

import { api, call } from "../api/client";
import type { RoomDetail, SnippetResult } from "../api/schema";
import { useSession } from "../api/session";
import { CodeEditor } from "../editor/CodeEditor";
import { plural } from "../ui/format";
import { Section } from "../ui/Page";
import { Badge, Notice } from "../ui/Status";
import { createStore } from "../ui/store";
import { Ago } from "../ui/Time";
import { useDraft } from "../ui/useDraft";
import { ExcerptTree, RoomContext } from "./ExcerptTree";
import { Place } from "./RoomHead";

const KEPT_RUNS = 30;

interface Run {
  serial: number;
  time: number;
  /** The admin and the extension: a snippet is of use in every room that runs the same script. */
  scope: string;
  roomName: string;
  code: string;
  result: SnippetResult;
}

/** Newest first, and in memory alone, since a result may hold the room's secrets. */
const history = createStore<Run[]>([]);

export function Snippets({ room }: { room: RoomDetail }) {
  const scope = `${useSession().name}.${room.extension}`;
  const runs = useSyncExternalStore(history.subscribe, history.get).filter((run) => run.scope === scope);
  const [draft, setDraft] = useDraft<string>(`snippet.${scope}`);
  const { isGone } = use(RoomContext);
  const [last] = runs;
  const code = draft ?? last?.code ?? "";
  const setCode = (text: string) => setDraft(text === (last?.code ?? "") ? undefined : text);

  const { mutate, error, isPending } = useMutation({
    mutationFn: async (code: string) => {
      const request = { params: { path: { room: room.id } }, body: { code } };
      const result = await call(api.POST("/api/rooms/{room}/snippets", request));
      const serial = (history.get()[0]?.serial ?? 0) + 1;
      const run = { serial, time: Date.now(), scope, roomName: room.name, code, result };
      history.set([run, ...history.get()].slice(0, KEPT_RUNS));
    },
  });
  // What has run is in the history, and so is no longer unsaved.
  useEffect(() => {
    if (draft !== undefined && draft === last?.code) setDraft(undefined);
  });
  const canRun = !isPending && !isGone && code.trim() !== "";
  const run = () => canRun && mutate(code);
  const fault = last?.code === code ? last.result.error : undefined;
  const self = room.is_zone_script ? "zone" : "room";

  return (
    <>
      <div className="stack">
        <p className="muted">
          {room.language === "lua" ? "Lua" : "Rhai"} that runs once, as a handler does, with{" "}
          <code>{self}</code> and the script’s global functions at hand. Try <code>{self}.state</code>. What
          it changes cannot be undone.
        </p>
        <CodeEditor
          label="Snippet"
          language={room.language === "lua" ? "lua" : "rhai"}
          value={code}
          onChange={setCode}
          onSubmit={run}
          minLines={5}
          faults={fault?.line ? [{ line: fault.line, cause: fault.cause }] : undefined}
        />
        {error && <Notice tone="error">{error.message}</Notice>}
        <div className="row">
          <button className="primary" aria-disabled={!canRun} onClick={run}>
            <Play /> Run
          </button>
          <small className="muted">
            <kbd>Ctrl</kbd> <kbd>Enter</kbd>
          </small>
        </div>
      </div>
      {last && (
        <Section title="Runs" note="Kept until this page is reloaded.">
          <ol className="monitor-runs">
            {runs.map((run) => (
              <RunItem key={run.serial} run={run} onReuse={() => setCode(run.code)} />
            ))}
          </ol>
        </Section>
      )}
    </>
  );
}

function RunItem({ run, onReuse }: { run: Run; onReuse: () => void }) {
  const { value, error, printed, lines_dropped } = run.result;
  return (
    <li className="stack">
      <div className="row">
        {error ? <Badge tone="error">Failed</Badge> : <Badge tone="good">Ran</Badge>}
        <span className="muted">
          in {run.roomName}, <Ago time={run.time} />
        </span>
        <button className="quiet small monitor-total" onClick={onReuse}>
          Edit again
        </button>
      </div>
      <pre>{run.code}</pre>
      {printed.length > 0 && (
        <div className="mono monitor-printed">
          {printed.map(({ level, text }, at) => (
            <div key={at} className={level}>
              {text}
            </div>
          ))}
          {lines_dropped > 0 && <div className="muted">and {plural(lines_dropped, "more line")}</div>}
        </div>
      )}
      {error && (
        <p className="error-text">
          {error.line && `Line ${error.line}: `}
          {error.code && <code>{error.code}</code>} {error.cause}{" "}
          {error.script_file && <Place file={error.script_file} line={error.script_line} />}
        </p>
      )}
      {value && value.value !== null && <ExcerptTree label="Result" excerpt={value} />}
    </li>
  );
}
