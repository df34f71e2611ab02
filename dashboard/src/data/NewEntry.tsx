// Makes an entry, and its collection with it.

import { useRef, useState } from "react";
import { useLocation } from "wouter";
import { api, ApiError, call } from "../api/client";
import { Field, Form } from "../ui/Form";
import { Page } from "../ui/Page";
import { toast } from "../ui/toast";
import { useDraft } from "../ui/useDraft";
import { collectionLink, crumbs, entryLink, newEntryLink, type Place, storeLink } from "./links";
import { explain, ValueField } from "./ValueField";

export function NewEntry({ place }: { place: Place }) {
  const { zone } = place;
  const blank = { collection: place.collection, key: "", text: "" };
  const [draft = blank, setDraft] = useDraft<typeof blank>(newEntryLink(zone, place.collection));
  const [error, setError] = useState<Error | null>(null);
  const [, navigate] = useLocation();
  const card = useRef<HTMLDivElement>(null);
  const { collection, key, text } = draft;

  function change(changes: Partial<typeof blank>) {
    const next = { ...draft, ...changes };
    setDraft(JSON.stringify(next) === JSON.stringify(blank) ? undefined : next);
  }

  async function create() {
    const params = { path: { zone }, query: { collection, key } };
    await call(api.PUT("/api/data/{zone}/entry", { params, body: { text } })).catch((error: ApiError) => {
      setError(error);
      throw new ApiError({ code: error.code, field: error.field, message: explain(error) });
    });
    toast("Created the entry.");
    leave(entryLink({ zone, collection }, key));
  }

  function leave(to: string) {
    navigate(to, { replace: true });
    setDraft(undefined);
  }

  return (
    <Page title="New entry" crumbs={crumbs(zone, place.collection || undefined)}>
      <div ref={card} className="card padded">
        <Form
          action="Create entry"
          onSubmit={create}
          onCancel={() => leave(place.collection ? collectionLink(place) : storeLink(zone))}
        >
          <div className="columns data-names">
            <Field
              label="Collection"
              name="collection"
              required={false}
              hint="A new name makes a new collection."
              value={collection}
              onChange={(event) => change({ collection: event.target.value })}
            />
            <Field
              label="Key"
              name="key"
              required={false}
              value={key}
              onChange={(event) => change({ key: event.target.value })}
            />
          </div>
          <div className="stack data-value">
            <strong>Value</strong>
            <ValueField
              {...{ text, error }}
              onChange={(text) => change({ text })}
              onSubmit={() => card.current?.querySelector("form")?.requestSubmit()}
            />
          </div>
        </Form>
      </div>
    </Page>
  );
}
