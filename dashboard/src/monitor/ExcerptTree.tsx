// A part of a room's data as a tree. Where the server cut it short, it leads further in; vars can be changed.

import { Plus } from "lucide-react";
import { createContext, use, useState } from "react";

import type { Excerpt, ExcerptCut, operations } from "../api/schema";
import { useCan } from "../api/session";
import { count } from "../ui/format";
import { useParams } from "../ui/useParams";
import { child, isBytes, isObject, type Path } from "../value/json";
import { ValueTree } from "../value/ValueTree";
import { AddVar, ChangeVar, type Vars } from "./VarDialogs";

export type Subject = NonNullable<operations["look_into_room"]["parameters"]["query"]>["of"];

export interface Source {
  room: string;
  of: Subject;
  /** Of the member, entity or timer. */
  id?: string;
}

/** What the page around knows of the room. Once it is gone, nothing can be changed or looked into. */
export const RoomContext = createContext({ isGone: false, isLua: false });

interface Props {
  label: string;
  excerpt: Excerpt;
  /** A snippet's result has none. */
  source?: Source;
  /** Where in the source the excerpt begins, if not at its top. */
  within?: { path: unknown[]; skip: number };
  openDepth?: number;
}

function useChangeableVars(source?: Source): Vars | undefined {
  const [canChange, { isGone }] = [useCan("operator"), use(RoomContext)];
  const isVars = source?.of === "vars" || source?.of === "member_vars";
  return canChange && isVars && !isGone ? { room: source.room, user: source.id } : undefined;
}

function noteOf({ at, shown, length }: ExcerptCut, root: unknown): string {
  const value = at.reduce(child, root);
  const unit = Array.isArray(value) ? "items" : isObject(value) && !isBytes(value) ? "keys" : "bytes";
  if (unit === "bytes") return `${count(length ?? shown)} bytes, cut short`;
  if (shown === 0) return `${length ? count(length) : "some"} ${unit}`;
  return length ? `${count(shown)} of ${count(length)} ${unit}` : `more than ${count(shown)} ${unit}`;
}

export function ExcerptTree({ label, excerpt, source, within, openDepth }: Props) {
  const [, setParams] = useParams();
  const { isGone, isLua } = use(RoomContext);
  const [changing, setChanging] = useState<{ path: Path; isDeleting?: boolean }>();
  const vars = useChangeableVars(source);
  const { path: base = [], skip = 0 } = within ?? {};

  const cuts = new Map(excerpt.cuts.map((cut) => [JSON.stringify(cut.at), cut]));
  function cutAt(path: Path) {
    const cut = cuts.get(JSON.stringify(path));
    if (!cut) return undefined;
    const open = () => setParams({ ...source, path: cut.path, skip: null }, { push: true });
    const canOpen = source && !isGone && !(within && path.length === 0);
    return { note: noteOf(cut, excerpt.value), onOpen: canOpen ? open : undefined };
  }
  const top = isObject(excerpt.value) || Array.isArray(excerpt.value) ? cutAt([]) : undefined;

  const unskipped = (path: Path) =>
    path.map((step, at) => (at === 0 && typeof step === "number" ? step + skip : step));
  const isFromOne = isLua && (source === undefined || source.of === "state");
  // A step that is neither a key nor an index can be looked through, but not written through.
  const canChange = vars && !base.some(isObject);
  const change = (isDeleting: boolean) => (path: Path) =>
    setChanging({ path: [...(base as Path), ...unskipped(path)], isDeleting });

  return (
    <>
      <ValueTree
        {...{ label, openDepth, cutAt }}
        value={excerpt.value}
        numberOf={(path) => Number(unskipped(path).at(-1)) + (isFromOne ? 1 : 0)}
        onEdit={canChange ? change(false) : undefined}
        onDelete={canChange ? change(true) : undefined}
      />
      {top && !within && (
        <p className="row muted monitor-cut">
          Showing {top.note}.
          {top.onOpen && (
            <button className="small" onClick={top.onOpen}>
              Browse all
            </button>
          )}
        </p>
      )}
      {vars && changing && <ChangeVar vars={vars} {...changing} onClose={() => setChanging(undefined)} />}
    </>
  );
}

export function AddVarButton({ source }: { source: Source }) {
  const [isAdding, setAdding] = useState(false);
  const vars = useChangeableVars(source);
  if (!vars) return null;
  return (
    <>
      <button className="small" onClick={() => setAdding(true)}>
        <Plus /> Add var
      </button>
      {isAdding && <AddVar vars={vars} onClose={() => setAdding(false)} />}
    </>
  );
}
