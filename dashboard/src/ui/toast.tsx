// Brief word of how an action went.

import { useMutation } from "@tanstack/react-query";
import { useSyncExternalStore } from "react";
import { Notice, type Tone } from "./Status";
import { createStore } from "./store";

const SHOWN_MS = { error: 10_000, other: 4000 };
const MAX_SHOWN = 3;

const toasts = createStore<{ id: number; message: string; tone: Tone }[]>([]);
let lastId = 0;

export function toast(message: string, tone: Tone = "good"): void {
  const id = ++lastId;
  toasts.set([...toasts.get(), { id, message, tone }].slice(-MAX_SHOWN));
  const hide = () => toasts.set(toasts.get().filter((other) => other.id !== id));
  setTimeout(hide, tone === "error" ? SHOWN_MS.error : SHOWN_MS.other);
}

/** For a change made by a button alone, with no form to show a refusal in. */
export function useAction<Input = void, Answer = unknown>(
  act: (input: Input) => Promise<Answer>,
  done?: string,
) {
  return useMutation({
    mutationFn: act,
    onSuccess: () => done && toast(done),
    onError: (error) => toast(error.message, "error"),
  });
}

export function Toasts() {
  return (
    <div className="toasts" aria-live="polite">
      {useSyncExternalStore(toasts.subscribe, toasts.get).map(({ id, message, tone }) => (
        <Notice key={id} tone={tone}>
          {message}
        </Notice>
      ))}
    </div>
  );
}
