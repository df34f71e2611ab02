// An extension's Behaviours tab: a row of its behaviours, above the one that is open.

import { useQuery } from "@tanstack/react-query";
import { CircleAlert, FileQuestion, FileX, Plus, TriangleAlert, Workflow } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { $api, hasCode } from "../api/client";
import type { BehaviourList, ExtensionDetail } from "../api/schema";
import { useCan } from "../api/session";
import { useDraftedBehaviours } from "../extensions/drafts";
import { Faults } from "../extensions/status";
import { plural } from "../ui/format";
import { sourceLink } from "../ui/links";
import { Loaded, useLastError } from "../ui/Loaded";
import { Empty } from "../ui/Page";
import { Notice } from "../ui/Status";
import { useParams } from "../ui/useParams";
import { NewBehaviour } from "./dialogs";
import { Editor } from "./Editor";
import { behaviourLink } from "./links";
import { detailQuery } from "./useWork";
import "./behaviours.css";

const FORMAT_NAMES = { toml: "", xml: "XML", script: "script" };

export function Behaviours({ extension }: { extension: ExtensionDetail }) {
  const params = { path: { name: extension.name } };
  const query = $api.useQuery("get", "/api/extensions/{name}/behaviours", { params });
  return <Loaded query={query}>{(list) => <Listed {...{ extension, list }} />}</Loaded>;
}

interface Props {
  extension: ExtensionDetail;
  list: BehaviourList;
}

function Listed({ extension, list }: Props) {
  const [[param], [isMaking, setMaking]] = [useParams(), useState(false)];
  const drafted = useDraftedBehaviours(extension.name);
  const names = [...new Set([...list.behaviours.map(({ name }) => name), ...drafted])];
  const current = param("behaviour") || names[0];
  const maker = useCan("code") && (
    <button onClick={() => setMaking(true)}>
      <Plus /> New behaviour
    </button>
  );

  return (
    <div className="stack">
      {current === undefined ? (
        <div className="card">
          <Empty icon={Workflow} title="It has no behaviours yet" action={maker}>
            A behaviour is a state machine for an NPC, or for the phases of a room. You draw its states and
            transitions, and the script supplies the actions.
          </Empty>
        </div>
      ) : (
        <>
          <div className="behaviour-list">
            <nav aria-label="Behaviours">
              {names.map((name) => {
                const {
                  format = "toml",
                  faults = 0,
                  warnings = 0,
                } = list.behaviours.find((listed) => listed.name === name) ?? {};
                return (
                  <Link
                    key={name}
                    href={behaviourLink(extension.name, name)}
                    aria-current={name === current ? "page" : undefined}
                  >
                    <span>{name}</span>
                    {format !== "toml" && <small className="muted">{FORMAT_NAMES[format]}</small>}
                    {faults > 0 && (
                      <CircleAlert className="error-text" role="img" aria-label={plural(faults, "fault")} />
                    )}
                    {faults === 0 && warnings > 0 && (
                      <TriangleAlert role="img" aria-label={plural(warnings, "warning")} />
                    )}
                    {drafted.includes(name) && <span className="ext-dot" role="img" aria-label="Unsaved" />}
                  </Link>
                );
              })}
            </nav>
            {maker}
          </div>
          <Opened
            key={current}
            name={current}
            hasDraft={drafted.includes(current)}
            {...{ extension, list }}
          />
        </>
      )}
      {isMaking && <NewBehaviour extension={extension} onClose={() => setMaking(false)} />}
    </div>
  );
}

function Opened({ extension, list, name, hasDraft }: Props & { name: string; hasDraft: boolean }) {
  const query = useQuery(detailQuery(extension.name, name));
  const isGone = hasCode(useLastError(query), "not_found");
  const saved = isGone ? undefined : query.data;
  if (saved?.definition || (hasDraft && (saved || isGone))) {
    const behaviours = list.behaviours.map(({ name }) => name).filter((other) => other !== name);
    return <Editor {...{ extension, name, saved }} known={{ ...list, behaviours }} />;
  }
  if (isGone) return <Empty icon={FileQuestion} title="There is no such behaviour" />;
  return (
    <Loaded query={query}>
      {({ file, faults }) => (
        <div className="card behaviour-bench">
          <Empty
            icon={FileX}
            title="This file cannot be drawn until its text is mended"
            action={
              <Link className="button" href={sourceLink(file, faults[0]?.line)!}>
                Open as text
              </Link>
            }
          />
          <Notice tone="warn">
            <Faults faults={faults} />
          </Notice>
        </div>
      )}
    </Loaded>
  );
}
