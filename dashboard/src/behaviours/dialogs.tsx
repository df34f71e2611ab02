// Making, converting and deleting a behaviour.

import { api, ApiError, call, hasCode } from "../api/client";
import type { BehaviourDetail, ExtensionDetail } from "../api/schema";
import { behaviourDraftKey } from "../extensions/drafts";
import { SaveDialog } from "../extensions/SaveDialog";
import { announce as announceFiles } from "../extensions/saving";
import { shortPath } from "../extensions/status";
import { Field, type ReadField } from "../ui/Form";
import { setDraft } from "../ui/useDraft";
import { useParams } from "../ui/useParams";
import type { Machine } from "./machine";
import { announce } from "./useWork";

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
  async function create(force: boolean, value: ReadField) {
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
