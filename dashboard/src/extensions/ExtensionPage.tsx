// One extension: its state and actions, above its code, its behaviours, its rooms or its history.

import { FileQuestion, FolderSync, Gamepad2, Plug, ScrollText, Trash2, Upload } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { Link, useLocation } from "wouter";
import { $api, hasCode } from "../api/client";
import type { ExtensionDetail } from "../api/schema";
import { useCan } from "../api/session";
import { extensionLink } from "../ui/links";
import { Loaded, Loading, Restricted, useLastError } from "../ui/Loaded";
import { Menu } from "../ui/Menu";
import { Empty, Page, Tabs } from "../ui/Page";
import { Notice } from "../ui/Status";
import { Ago } from "../ui/Time";
import { withParams } from "../ui/useParams";
import { AttachDialog } from "./AttachDialog";
import { Code } from "./Code";
import { DeleteExtension } from "./dialogs";
import { DropArea } from "./DropArea";
import { History } from "./History";
import type { Picked } from "./picking";
import { useReadFolder, useReloadZone, waitingZones } from "./reloading";
import { Faults, LANGUAGE_NAMES, StatusBadge, zonesOf } from "./status";
import { UploadDialog } from "./UploadDialog";
import { Usage } from "./Usage";

const Behaviours = lazy(async () => ({ default: (await import("../behaviours/Behaviours")).Behaviours }));

const CRUMBS = [{ label: "Extensions", href: "/extensions" }];

export function ExtensionPage({ name, tab }: { name: string; tab?: string }) {
  const query = $api.useQuery("get", "/api/extensions/{name}", { params: { path: { name } } });
  const error = useLastError(query);
  if (query.data) return <Known extension={query.data} tab={tab} />;
  return (
    <Page title={name} crumbs={CRUMBS}>
      {hasCode(error, "not_found") ? (
        <Empty
          icon={FileQuestion}
          title="There is no such extension"
          action={<Link href="/extensions">See all extensions</Link>}
        />
      ) : (
        <Loaded query={query}>{() => null}</Loaded>
      )}
    </Page>
  );
}

function Known({ extension, tab }: { extension: ExtensionDetail; tab?: string }) {
  const { name, status, language, version, saved } = extension;
  const [dialog, setDialog] = useState<"attach" | "delete" | null>(null);
  const [picked, setPicked] = useState<Picked | null>(null);
  const [, navigate] = useLocation();
  const readFolder = useReadFolder();
  const isThere = status !== "deleted";
  const [canCode, canOperate] = [useCan("code") && isThere, useCan("operator") && isThere];
  const [zone] = zonesOf(extension);

  const shown =
    tab === "history" || tab === "usage" ? tab : !isThere ? "history" : tab === "behaviours" ? tab : "code";
  const tabs = [
    { label: "Code", href: extensionLink(name), current: shown === "code" },
    { label: "Behaviours", href: `${extensionLink(name)}/behaviours`, current: shown === "behaviours" },
    { label: "Usage", href: `${extensionLink(name)}/usage`, current: shown === "usage" },
    { label: "History", href: `${extensionLink(name)}/history`, current: shown === "history" },
  ];
  const description = isThere && (
    <>
      {language && `${LANGUAGE_NAMES[language]} · `}
      {version ? (
        <>
          version <span className="mono">{version}</span>
        </>
      ) : (
        "no version has loaded"
      )}
      {saved?.version === version && (
        <>
          {" "}
          · saved <Ago time={saved.time} />
          {saved.by && ` by ${saved.by}`}
        </>
      )}
    </>
  );
  const actions = (
    <>
      {canOperate && zone !== undefined && (
        <Link className="button" href={withParams("/playground", { zone })}>
          <Gamepad2 /> Try it
        </Link>
      )}
      {canOperate && (
        <button onClick={() => setDialog("attach")}>
          <Plug /> Attach to a zone
        </button>
      )}
      <Menu
        label={`Actions for ${name}`}
        items={[
          {
            label: "Show its log",
            icon: ScrollText,
            onSelect: () => navigate(withParams("/logs", { extension: name })),
          },
          canCode && { label: "Upload files", icon: Upload, onSelect: () => setPicked({ files: [] }) },
          canOperate && { label: "Read the game folder now", icon: FolderSync, onSelect: readFolder },
          canCode && {
            label: "Delete extension",
            icon: Trash2,
            danger: true,
            onSelect: () => setDialog("delete"),
          },
        ]}
      />
    </>
  );

  return (
    <DropArea
      label={`Drop files or a folder to upload them to ${name}`}
      onDrop={canCode ? setPicked : undefined}
    >
      <Page
        title={name}
        crumbs={CRUMBS}
        badges={<StatusBadge status={status} />}
        {...{ description, actions }}
      >
        <Tabs tabs={tabs.slice(isThere ? 0 : 2)} />
        <Notices extension={extension} />
        {shown === "code" && <Code extension={extension} onUpload={() => setPicked({ files: [] })} />}
        {shown === "behaviours" && (
          <Restricted to="operator">
            <Suspense fallback={<Loading />}>
              <Behaviours extension={extension} />
            </Suspense>
          </Restricted>
        )}
        {shown === "usage" && <Usage extension={extension} />}
        {shown === "history" && <History extension={extension} />}
        {dialog === "attach" && <AttachDialog extension={extension} onClose={() => setDialog(null)} />}
        {dialog === "delete" && <DeleteExtension extension={extension} onClose={() => setDialog(null)} />}
        {picked && (
          <UploadDialog into={extension} picked={picked} onPick={setPicked} onClose={() => setPicked(null)} />
        )}
      </Page>
    </DropArea>
  );
}

function Notices({ extension }: { extension: ExtensionDetail }) {
  const { status, faults } = extension;
  const [canOperate, reloadZone] = [useCan("operator"), useReloadZone()];
  return (
    <>
      {status === "deleted" && (
        <Notice>
          This extension is no longer in the game folder. Any version in its history can be brought back.
        </Notice>
      )}
      {faults.length > 0 && (
        <Notice tone="error">
          {status === "broken"
            ? "The saved files do not load. Rooms go on with the last version that did, until the server restarts."
            : "The saved files do not load, so rooms that need this extension cannot open."}
          <Faults faults={faults} />
        </Notice>
      )}
      {waitingZones(extension).map((zone) => (
        <Notice
          key={zone}
          tone="warn"
          action={
            canOperate && (
              <button className="small" onClick={() => reloadZone(zone)}>
                Reload {zone}
              </button>
            )
          }
        >
          <strong>{zone}</strong> runs an older version. It takes up all of its saved scripts when it is
          reloaded.
        </Notice>
      ))}
    </>
  );
}
