// The errors that rooms have logged since an extension was last saved, gathered by place and cause.

import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { api, call } from "../api/client";
import type { ExtensionDetail, LogStretch } from "../api/schema";
import { useLead } from "../nodes/useCluster";
import { Section } from "../ui/Page";
import { type Column, Table } from "../ui/Table";
import { Ago } from "../ui/Time";
import { withParams } from "../ui/useParams";
import { Place } from "./status";

const KEPT_RECORDS = 200;
const SHOWN_ERRORS = 8;

export interface RunError {
  file: string;
  line: number;
  cause: string;
  last: string;
}

/** Newest first, or undefined until the log has been read. Each poll asks only for what has been logged since the last. */
export function useRunErrors({ name, saved }: ExtensionDetail): RunError[] | undefined {
  // Each node numbers the lines of its log by itself, so a cursor is void under another lead.
  const lead = useLead()?.id;
  const { data } = useQuery({
    queryKey: ["extension errors", name, saved?.time, lead],
    queryFn: async ({ client, queryKey }): Promise<LogStretch> => {
      const known = client.getQueryData<LogStretch>(queryKey);
      const query = {
        level: "error",
        extension: name,
        since: saved?.time,
        after: known?.cursor,
        limit: KEPT_RECORDS,
      } as const;
      const { records, cursor } = await call(api.GET("/api/logs", { params: { query } }));
      return { records: [...(known?.records ?? []), ...records].slice(-KEPT_RECORDS), cursor };
    },
  });
  if (!data) return undefined;
  const errors = new Map<string, RunError>();
  for (const { file = "", line = 0, message, time } of data.records.toReversed()) {
    const cause = message.replace(/ \(and \d+ more times\)$/, "");
    const key = `${file}:${line}:${cause}`;
    if (!errors.has(key)) errors.set(key, { file, line, cause, last: time });
  }
  return [...errors.values()].slice(0, SHOWN_ERRORS);
}

const COLUMNS: Column<RunError>[] = [
  { title: "Where", cell: ({ file, line }) => (file ? <Place file={file} line={line} /> : "–") },
  { title: "Error", cell: ({ cause }) => <span className="ext-cause">{cause}</span> },
  { title: "Last", cell: ({ last }) => <Ago time={last} /> },
];

export function RunErrors({ name, errors }: { name: string; errors: RunError[] | undefined }) {
  const log = <Link href={withParams("/logs", { level: "error", extension: name })}>Open in the log</Link>;
  return (
    <Section title="Errors in rooms" note="since it was last saved" controls={log}>
      {!errors?.length ? (
        <p className="padded muted">{errors ? "None." : "The log has not been read yet."}</p>
      ) : (
        <Table
          columns={COLUMNS}
          rows={errors}
          rowKey={({ file, line, cause }) => `${file}:${line}:${cause}`}
        />
      )}
    </Section>
  );
}
