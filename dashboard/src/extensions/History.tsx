// An extension's kept versions, what each one changed, and the way back to it.

import { History as HistoryIcon, Undo2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { $api } from "../api/client";
import type { ExtensionDetail, KeptVersion, VersionOrigin } from "../api/schema";
import { useCan } from "../api/session";
import { extensionLink } from "../ui/links";
import { Loaded, Restricted } from "../ui/Loaded";
import { Empty } from "../ui/Page";
import { Badge } from "../ui/Status";
import { Ago } from "../ui/Time";
import { useParams, withParams } from "../ui/useParams";
import { RollBack } from "./dialogs";
import { Differences } from "./Differences";
import { ReadOnlyNote } from "./status";

const ORIGINS: Record<VersionOrigin, string> = {
  folder: "Saved in the game folder",
  created: "Created",
  edited: "Edited",
  uploaded: "Uploaded",
  rolled_back: "Rolled back",
};

const inWords = ({ origin, by }: KeptVersion) => ORIGINS[origin] + (by ? ` by ${by}` : "");

export function History({ extension }: { extension: ExtensionDetail }) {
  const query = $api.useQuery("get", "/api/extensions/{name}/versions", {
    params: { path: { name: extension.name } },
  });
  return (
    <Loaded query={query}>{(versions) => <Versions extension={extension} versions={versions} />}</Loaded>
  );
}

function Versions({ extension, versions }: { extension: ExtensionDetail; versions: KeptVersion[] }) {
  const { name, files_version } = extension;
  const [param, setParams] = useParams();
  const [target, setTarget] = useState<KeptVersion>();
  const canCode = useCan("code");
  const chosen =
    versions.find(
      ({ number, version }) => String(number) === param("entry") || version === param("version"),
    ) ?? versions[0];
  if (!chosen) {
    return (
      <div className="card">
        <Empty icon={HistoryIcon} title="No version has been kept yet">
          Each version that loads is kept, whether it is saved here or in the game folder.
        </Empty>
      </div>
    );
  }

  const loaded = versions.find(({ version }) => version === extension.version);
  const earlier = versions.find(({ number }) => number < chosen.number);
  // The version on show at first is the present one, from which the way back should be a single step.
  const previous = versions.find(
    ({ number, version, has_loaded }) => number < chosen.number && has_loaded && version !== files_version,
  );
  const other = versions.find(({ number }) => String(number) === param("against"));
  // Against the files as they are, the difference is what a roll-back would do.
  const bases: Record<string, string | null | undefined> = { now: files_version, nothing: undefined };
  const against = Object.hasOwn(bases, param("against")) || other ? param("against") : "";
  const from = against === "" ? earlier?.version : (other?.version ?? bases[against]);

  return (
    <div className="stack">
      <div className="card ext-bench ext-history">
        <nav className="ext-files" aria-label="Versions">
          <div className="ext-bar">
            <h2>Versions</h2>
          </div>
          <ul className="ext-choices">
            {versions.map((kept) => (
              <li key={kept.number}>
                <Link
                  href={withParams(`${extensionLink(name)}/history`, { entry: kept.number, against })}
                  aria-current={kept === chosen ? "page" : undefined}
                >
                  <span className="ext-grow">
                    {inWords(kept)}
                    <small className="muted">
                      #{kept.number} · <Ago time={kept.time} />
                    </small>
                  </span>
                  {kept === loaded && <Badge tone="good">Loaded</Badge>}
                  {!kept.has_loaded && <Badge tone="error">Never ran</Badge>}
                </Link>
              </li>
            ))}
          </ul>
        </nav>
        <div className="ext-file">
          <div className="ext-bar">
            <span className="ext-grow">
              <strong>#{chosen.number}</strong> <span className="mono muted">{chosen.version}</span>
            </span>
            <select
              aria-label="Compare with"
              value={against}
              onChange={(event) => setParams({ against: event.target.value })}
            >
              <option value="">Against the version before</option>
              {files_version !== null && <option value="now">Against the files as they are</option>}
              <option value="nothing">All of its files</option>
              {versions.map((kept) => (
                <option key={kept.number} value={kept.number}>
                  Against #{kept.number}
                </option>
              ))}
            </select>
            {canCode && chosen.version !== files_version && (
              <button className="small primary" onClick={() => setTarget(chosen)}>
                <Undo2 /> {files_version === null ? "Bring back" : "Roll back to this"}
              </button>
            )}
            {canCode && chosen.version === files_version && previous && (
              <button className="small" onClick={() => setTarget(previous)}>
                <Undo2 /> Roll back to #{previous.number}
              </button>
            )}
          </div>
          <Restricted to="operator">
            <Differences name={name} from={from ?? undefined} to={chosen.version} />
          </Restricted>
        </div>
      </div>
      {!canCode && <ReadOnlyNote />}
      {target && <RollBack extension={extension} to={target} onClose={() => setTarget(undefined)} />}
    </div>
  );
}
