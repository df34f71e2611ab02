// Making, converting and deleting a behaviour, and choosing between a draft and someone else's version.

import { api, ApiError, call, hasCode } from "../api/client";
import type { BehaviourDetail, ExtensionDetail } from "../api/schema";
import { Diff } from "../editor/Diff";
import { behaviourDraftKey } from "../extensions/drafts";
import { SaveDialog } from "../extensions/SaveDialog";
import { announce as announceFiles } from "../extensions/saving";
import { shortPath } from "../extensions/status";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Form";
import { setDraft } from "../ui/useDraft";
import { useParams } from "../ui/useParams";
import { outline } from "./changes";
import type { Machine } from "./machine";
import { announce, type Work } from "./useWork";

const ROUTE = "/api/extensions/{name}/behaviours/{behaviour}";

/** The least that loads. */
const FIRST: Machine = { states: [{ name: "idle", initial: true }], transitions: [] };

interface Props {
  extension: ExtensionDetail;
  onClose: () => void;
}

type SavedProps = Props & { saved: BehaviourDetail };

/** What does not load already is not held back by that. */
const mustForce = ({ status }: ExtensionDetail): boolean => status !== "loaded";

export function NewBehaviour({ extension, onClose }: Props) {
  const [, setParams] = useParams();
  async function create(force: boolean, value: (field: string) => string) {
    const path = { name: extension.name, behaviour: value("name").trim() };
    const body = { definition: FIRST, force: force || mustForce(extension) };
    const refuse = (message: string) => new ApiError({ code: "invalid", message, field: "name" });
    // A URL cannot carry these as a name.
    if (/^\.*$/.test(path.behaviour)) throw refuse("Type a name, such as guard.");
    const saved = await call(api.PUT(ROUTE, { params: { path }, body })).catch((error: Error) => {
      throw hasCode(error, "conflict") ? refuse("There is a behaviour of that name already.") : error;
    });
    announce("Created", saved);
    setParams({ behaviour: saved.behaviour.name }, { push: true });
  }
  return (
    <SaveDialog title="New behaviour" action="Create" onSubmit={create} onClose={onClose}>
      <Field label="Name" name="name" hint="The script attaches it by this name, such as guard." />
    </SaveDialog>
  );
}

export function Convert({ extension, saved, onClose }: SavedProps) {
  async function convert(force: boolean) {
    const path = { name: extension.name, behaviour: saved.name };
    const body = { revision: saved.revision!, force: force || mustForce(extension) };
    announce("Converted", await call(api.POST(`${ROUTE}/convert`, { params: { path }, body })));
  }
  return (
    <SaveDialog
      title={`Convert ${saved.name} to TOML?`}
      action="Convert"
      onSubmit={convert}
      onClose={onClose}
    >
      <p>
        A TOML file with the same states and transitions replaces {shortPath(saved.file)}. The XML, with its
        comments, stays in the history.
      </p>
    </SaveDialog>
  );
}

export function DeleteBehaviour({ extension, saved, onClose }: SavedProps) {
  const [, setParams] = useParams();
  async function remove(force: boolean) {
    const path = { name: extension.name, behaviour: saved.name };
    const query = { revision: saved.revision!, force: force || mustForce(extension) };
    announceFiles("Deleted", await call(api.DELETE(ROUTE, { params: { path, query } })));
    setDraft(behaviourDraftKey(extension.name, saved.name), undefined);
    setParams({ behaviour: null });
  }
  return (
    <SaveDialog title={`Delete ${saved.name}?`} action="Delete" danger onSubmit={remove} onClose={onClose}>
      <p>The script can no longer attach it. {shortPath(saved.file)} stays in the history.</p>
    </SaveDialog>
  );
}

interface CompareProps {
  name: string;
  work: Work;
  theirs: Machine | null | undefined;
  onClose: () => void;
}

export function Compare({ name, work, theirs, onClose }: CompareProps) {
  const settle = (how: () => void) => () => {
    how();
    onClose();
  };
  return (
    <Dialog title={`Your ${name}, and the saved one`} wide onClose={onClose}>
      <div className="stack ext-compare">
        <p className="muted">
          Red is only in the saved behaviour, and green only in yours. If you keep yours, your next save
          replaces theirs, which stays in the history.
        </p>
        <Diff before={theirs ? outline(theirs) : ""} after={outline(work.machine)} language="text" />
        <div className="form-buttons">
          <button className="danger" onClick={settle(work.discard)}>
            Discard mine
          </button>
          <button className="primary" onClick={settle(work.keepMine)}>
            Keep mine
          </button>
        </div>
      </div>
    </Dialog>
  );
}
