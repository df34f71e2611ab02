// The backups that the server keeps, and the one that it is writing or restoring.

import { keepPreviousData } from "@tanstack/react-query";
import { Archive, Download, History, Plus, Trash2, Upload } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { $api, api, call } from "../api/client";
import type { Backup, BackupList, BackupOrigin } from "../api/schema";
import { useCan } from "../api/session";
import { LeadOnly } from "../nodes/mentions";
import { downloadFrom } from "../ui/download";
import { bytes, dateTime, plural } from "../ui/format";
import { Loaded, Restricted } from "../ui/Loaded";
import { Menu } from "../ui/Menu";
import { Empty, Page } from "../ui/Page";
import { Badge } from "../ui/Status";
import { type Column, Pager, Table } from "../ui/Table";
import { useAction } from "../ui/toast";
import "./backups.css";
import { DeleteBackup, RestoreBackup } from "./dialogs";
import { JobNotice } from "./JobNotice";
import { UploadDialog } from "./UploadDialog";

const PAGE_SIZE = 50;
const DESCRIPTION =
  "Each is one moment of all stores and persistent rooms, taken while games go on. The game folder, with its zone files and settings, is not in it.";

const ORIGINS: Record<BackupOrigin, string> = {
  manual: "On request",
  scheduled: "Scheduled",
  uploaded: "Uploaded",
  before_restore: "Before a restore",
  copied: "Copied in",
};

export function Backups() {
  if (useCan("operator")) return <Shelf />;
  return (
    <Page title="Backups" description={DESCRIPTION}>
      <div className="card">
        <Restricted to="operator">{null}</Restricted>
      </div>
    </Page>
  );
}

function Shelf() {
  const [offset, setOffset] = useState(0);
  const [isUploading, setUploading] = useState(false);
  const params = { query: { offset, limit: PAGE_SIZE } };
  const query = $api.useQuery("get", "/api/backups", { params }, { placeholderData: keepPreviousData });
  const start = useAction(() => call(api.POST("/api/backups")));
  const list = query.data;
  const isBusy = start.isPending || list?.job?.is_running === true;

  const actions = (
    <>
      {useCan("owner") && (
        <button onClick={() => setUploading(true)}>
          <Upload /> Upload
        </button>
      )}
      <button className="primary" aria-disabled={isBusy} onClick={() => isBusy || start.mutate()}>
        <Plus /> Back up now
      </button>
    </>
  );
  return (
    <Page title="Backups" description={DESCRIPTION} actions={actions}>
      <LeadOnly what="backups">
        Each holds the whole cluster’s data, and stays on the node that led when it was taken.
      </LeadOnly>
      {list?.job && <JobNotice job={list.job} />}
      <div className="card">
        <Loaded query={query}>
          {({ items, total }) =>
            total === 0 ? (
              <Empty icon={Archive} title="No backups yet">
                They are kept in the data folder, so download those that must outlive this disk.
              </Empty>
            ) : (
              <>
                <Rows backups={items} />
                <Pager {...{ offset, total }} limit={PAGE_SIZE} onOffset={setOffset} />
              </>
            )
          }
        </Loaded>
      </div>
      {list && <Schedule schedule={list.schedule} />}
      {isUploading && list && (
        <UploadDialog maxBytes={list.max_upload_bytes} onClose={() => setUploading(false)} />
      )}
    </Page>
  );
}

function Schedule({ schedule }: Pick<BackupList, "schedule">) {
  return (
    <p className="muted backup-schedule">
      {schedule
        ? `One is taken every ${schedule.hours === 1 ? "hour" : plural(schedule.hours, "hour")}, next at ` +
          `${dateTime(schedule.next)}. Of those, the server keeps the newest ${schedule.kept}.`
        : "No backups are scheduled."}{" "}
      {useCan("owner") && <Link href="/settings">Change the schedule</Link>}
    </p>
  );
}

function download({ name }: Backup): void {
  downloadFrom(`/api/backups/${encodeURIComponent(name)}`, name);
}

function Rows({ backups }: { backups: Backup[] }) {
  const isOwner = useCan("owner");
  const [open, setOpen] = useState<{ Dialog: typeof DeleteBackup; backup: Backup } | null>(null);
  const menu = (backup: Backup) => (
    <Menu
      label={`Actions for ${backup.name}`}
      items={[
        { label: "Download", icon: Download, onSelect: () => download(backup) },
        !backup.fault && {
          label: "Restore",
          icon: History,
          onSelect: () => setOpen({ Dialog: RestoreBackup, backup }),
        },
        {
          label: "Delete",
          icon: Trash2,
          danger: true,
          onSelect: () => setOpen({ Dialog: DeleteBackup, backup }),
        },
      ]}
    />
  );
  const columns: Column<Backup>[] = [
    {
      title: "Backup",
      cell: ({ name, created, fault }) => (
        <div className="backup-name">
          {created ? <strong>{dateTime(created)}</strong> : <span className="error-text">{fault}</span>}
          <small className="muted">{name}</small>
        </div>
      ),
    },
    { title: "Origin", cell: ({ origin }) => <Badge>{ORIGINS[origin]}</Badge> },
    { title: "Innkeep", cell: ({ version }) => version },
    { title: "Size", kind: "number", cell: (backup) => bytes(backup.bytes) },
  ];
  if (isOwner) columns.push({ title: "Actions", kind: "actions", cell: menu });
  return (
    <>
      <Table columns={columns} rows={backups} rowKey={({ name }) => name} />
      {open && <open.Dialog backup={open.backup} onClose={() => setOpen(null)} />}
    </>
  );
}
