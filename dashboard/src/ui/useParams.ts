// A view's filters, which live in the URL's query.

import { useMemo } from "react";
import { useLocationProperty, navigate } from "wouter/use-browser-location";

export type ParamChanges = Record<string, string | number | null | undefined>;

/** An absent parameter reads as "", and setting one to "", null or undefined removes it. */
export function useParams(): [(name: string) => string, typeof setParams] {
  const search = useLocationProperty(() => location.search);
  const read = useMemo(() => {
    const params = new URLSearchParams(search);
    return (name: string) => params.get(name) ?? "";
  }, [search]);
  return [read, setParams];
}

/** With `push`, the back button undoes it. */
function setParams(changes: ParamChanges, { push = false } = {}): void {
  navigate(
    withParams(location.pathname, {
      ...Object.fromEntries(new URLSearchParams(location.search)),
      ...changes,
    }),
    {
      replace: !push,
    },
  );
}

export function withParams(path: string, params: ParamChanges): string {
  const given = Object.entries(params).filter(([, value]) => (value ?? "") !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length > 0 ? `${path}?${search}` : path;
}
