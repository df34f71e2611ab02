// The form of one request: fields from a shape, or JSON; and how the last one went.

import type { ReactNode } from "react";
import { Link } from "wouter";

import { Segmented } from "../ui/Controls";
import { Field, Form, SelectField, TextField } from "../ui/Form";
import { duration } from "../ui/format";
import { Badge, Notice } from "../ui/Status";
import { withParams } from "../ui/useParams";
import { pathText } from "../value/json";
import { parseTyped } from "../value/parse";
import { preview } from "../value/spell";
import { ValueTree } from "../value/ValueTree";
import type { Refusal, Reply } from "./link";
import type { Player } from "./player";
import { useKept } from "./players";
import { choicesOf, fieldsOf, hintOf, textOf, textsOf, valueOf } from "./shape";
import type { Shape, ShapeField, Texts } from "./shape";

interface Props {
  player: Player;
  /** What is typed is kept under this name, which must also be the component's key. */
  draftName: string;
  /** Such as `args`. */
  valueName: string;
  /** Without one, the value is typed as JSON. */
  shape?: Shape | null;
  action: string;
  /** The room whose log has the cause of a `script_error`. */
  room?: string;
  send: (value: unknown) => Promise<Reply | undefined>;
  children?: ReactNode;
}

export function RequestForm({ player, draftName, valueName, shape, action, room, send, children }: Props) {
  const [texts, setTexts] = useKept<Texts>(player, `${draftName} texts`, {});
  const [json, setJson] = useKept<string | undefined>(player, `${draftName} json`, undefined);
  const [reply, setReply] = useKept<Reply | undefined>(player, `${draftName} reply`, undefined);
  const fields = shape ? fieldsOf(shape, [valueName]) : [];
  const isJson = !shape || (json !== undefined && fields.length > 0);

  function value(): unknown {
    if (!isJson) return valueOf(shape, [valueName], texts);
    return json?.trim() ? parseTyped(valueName, json) : undefined;
  }

  function switchTo(mode: "form" | "json") {
    if (isJson === (mode === "json")) return;
    try {
      if (mode === "json") return setJson(JSON.stringify(value(), null, 2));
      setTexts(textsOf(fields, value()));
    } catch {
      // What cannot be read cannot be carried over.
    }
    setJson(mode === "json" ? "{}" : undefined);
  }

  return (
    <div className="stack playground-request">
      <Form action={action} onSubmit={async () => setReply(await send(value()))}>
        {children}
        {isJson ? (
          <JsonField name={valueName} label={`${valueName} as JSON`} text={json ?? ""} onText={setJson} />
        ) : (
          <div className="playground-fields">
            {fields.map((field) => (
              <RuleField
                key={field.name}
                field={field}
                text={textOf(field, texts)}
                onText={(text) => setTexts({ ...texts, [field.name]: text })}
              />
            ))}
          </div>
        )}
        {fields.length > 0 && (
          <Segmented
            label="Write as"
            options={[
              { value: "form", label: "Form" },
              { value: "json", label: "JSON" },
            ]}
            value={isJson ? "json" : "form"}
            onChange={switchTo}
          />
        )}
      </Form>
      <Outcome reply={reply} zone={player.login.zone} room={room} />
    </div>
  );
}

interface TextProps {
  text: string;
  onText: (text: string) => void;
}

/** Ctrl-Enter sends its form. */
export function JsonField({ name, label, text, onText }: TextProps & { name: string; label: string }) {
  return (
    <TextField
      {...{ name, label }}
      className="mono"
      required={false}
      rows={Math.max(2, Math.min(8, text.split("\n").length))}
      placeholder="{}"
      spellCheck={false}
      autoCapitalize="none"
      value={text}
      onChange={(event) => onText(event.target.value)}
      onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
        if (key === "Enter" && (ctrlKey || metaKey)) currentTarget.form?.requestSubmit();
      }}
    />
  );
}

function RuleField({ field, text, onText }: TextProps & { field: ShapeField }) {
  const { name, path, rule, optional } = field;
  const shared = {
    name,
    label: pathText(path.slice(1)),
    hint: hintOf(field),
    value: text,
    onChange: (event: { target: { value: string } }) => onText(event.target.value),
  };
  const choices = choicesOf(rule);
  if (choices) {
    return (
      <SelectField {...shared}>
        {optional && <option value="">Left out</option>}
        {choices.map((choice, at) => (
          <option key={at} value={JSON.stringify(choice)}>
            {rule.labels?.[at] ?? (typeof choice === "string" ? choice : preview(choice))}
          </option>
        ))}
      </SelectField>
    );
  }
  const isNumber = rule.type === "integer" || rule.type === "number";
  const look = isNumber ? { type: "number", step: "any" } : { className: rule.type === "text" ? "" : "mono" };
  return <Field {...shared} {...look} required={false} />;
}

export function Outcome({ reply, zone, room }: { reply?: Reply; zone: string; room?: string }) {
  return (
    <div role="status" aria-label="Reply" className="playground-outcome">
      {reply?.error && (
        <Notice tone="error">
          <RefusalText refusal={reply.error} {...{ zone, room }} />
        </Notice>
      )}
      {reply && !reply.error && (
        <>
          <div className="row">
            <Badge tone="good">ok</Badge>
            <small className="muted">{duration(reply.roundTripMs ?? 0)}</small>
          </div>
          {reply.ok !== null && <ValueTree label="Result" value={reply.ok} />}
        </>
      )}
    </div>
  );
}

/** The server tells a client nothing of why a script failed, so this points at the log. */
export function RefusalText({ refusal, zone, room }: { refusal: Refusal; zone: string; room?: string }) {
  return (
    <>
      <code>{refusal.code}</code> {refusal.message}{" "}
      {refusal.code === "script_error" && (
        <Link href={withParams("/logs", { level: "warn", zone, room })}>See the cause in the log</Link>
      )}
    </>
  );
}
