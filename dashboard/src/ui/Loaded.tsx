// Shows a query's answer, or why there is none.

import { Lock } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type Need, useCan } from "../api/session";
import { Empty } from "./Page";

export type Failure = { message: string; code?: string };

interface Query<Data> {
  data: Data | undefined;
  error: Failure | null;
  isPending: boolean;
}

/** The error of the newest attempt that has ended. A query without data forgets it during each new one. */
export function useLastError({ error, isPending }: Query<unknown>): Failure | null {
  const [last, setLast] = useState(error);
  if (!isPending && error !== last) setLast(error);
  return last;
}

/** An answer stays through later failures, so check `query.error` for something that may be gone. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: Query<Data>;
  children: (data: Data) => ReactNode;
}) {
  const error = useLastError(query);
  if (query.data !== undefined) return children(query.data);
  return error ? <Empty title={error.message} /> : <Loading />;
}

export function Loading() {
  return <p className="empty muted loading">Loading…</p>;
}

/** For a page, or a part of one, that not every role may see. */
export function Restricted({ to, children }: { to: Exclude<Need, "code">; children: ReactNode }) {
  if (useCan(to)) return children;
  return (
    <Empty icon={Lock} title={to === "owner" ? "This is for owners" : "This is for operators and owners"}>
      An owner can give your account another role.
    </Empty>
  );
}
