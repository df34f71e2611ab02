// Holds back a value that changes with each key, until the typing pauses.

import { useEffect, useState } from "react";

/** The first value is given at once. */
export function useSettled<Text extends string | undefined>(text: Text, pauseMs: number): Text {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), pauseMs);
    return () => clearTimeout(timer);
  }, [text, pauseMs]);
  return settled;
}
