// Controls that filter or switch a view, and one that copies.

import { Copy, Search } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { toast } from "./toast";

const TYPING_PAUSE_MS = 200;

interface SearchProps {
  label: string;
  value: string;
  /** Called once the typing pauses. */
  onChange: (text: string) => void;
}

export function SearchBox({ label, value, onChange }: SearchProps) {
  const [typed, setTyped] = useState<string | null>(null);
  const commit = useEffectEvent((text: string) => {
    onChange(text);
    setTyped(null);
  });
  useEffect(() => {
    if (typed === null) return;
    const timer = setTimeout(() => commit(typed), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  return (
    <span className="search">
      <Search />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={200}
        spellCheck={false}
        value={typed ?? value}
        onChange={(event) => setTyped(event.target.value)}
      />
    </span>
  );
}

interface SegmentedProps<Value> {
  label: string;
  options: { value: Value; label: ReactNode }[];
  value: Value;
  onChange: (value: Value) => void;
}

export function Segmented<Value extends string>({ label, options, value, onChange }: SegmentedProps<Value>) {
  return (
    <div className="segmented" role="group" aria-label={label}>
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          aria-pressed={option.value === value}
          onClick={() => onChange(option.value)}
        >
          {option.label}
        </button>
      ))}
    </div>
  );
}

export function CopyButton({ label, text }: { label: string; text: string }) {
  // Browsers offer the clipboard only over HTTPS and on localhost.
  if (!isSecureContext) return null;
  const copy = () =>
    void navigator.clipboard.writeText(text).then(
      () => toast("Copied."),
      () => toast("The browser did not allow copying.", "error"),
    );
  return (
    <button type="button" className="quiet icon" aria-label={label} title={label} onClick={copy}>
      <Copy />
    </button>
  );
}
