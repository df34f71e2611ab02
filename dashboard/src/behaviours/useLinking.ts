// Drawing a transition: by dragging from a state's handle, or by pressing the handle and then a state.

import { type ComponentProps, type PointerEvent, type RefObject, useRef, useState } from "react";
import type { Point } from "./layout";

/** In pixels. A pointer that has moved less has clicked. */
const DRAG_STARTS = 6;

export interface Linking {
  /** The state that the transition leaves, while one is being drawn. */
  from: number | undefined;
  /** Where it is being dragged, on the drawing. */
  pointer: Point | undefined;
  handleOf: (state: number) => ComponentProps<"button">;
  /** Without a state, it gives up. */
  finish: (to?: number) => void;
}

/** The elements of states must carry their index as `data-state`. */
export function useLinking(
  sheet: RefObject<HTMLElement | null>,
  scale: number,
  onLink?: (from: number, to: number) => void,
): Linking {
  const [drawn, setDrawn] = useState<{ from: number; pointer?: Point }>();
  const press = useRef<Point & { isDrag: boolean }>(null);

  function finish(to?: number) {
    setDrawn(undefined);
    if (drawn && to !== undefined) onLink?.(drawn.from, to);
  }

  function drag(from: number, { clientX: x, clientY: y, buttons }: PointerEvent) {
    if (!press.current || buttons === 0) return;
    press.current.isDrag ||= Math.hypot(x - press.current.x, y - press.current.y) > DRAG_STARTS;
    const { left, top } = sheet.current!.getBoundingClientRect();
    if (press.current.isDrag) setDrawn({ from, pointer: { x: (x - left) / scale, y: (y - top) / scale } });
  }

  function drop({ clientX, clientY }: PointerEvent) {
    if (!press.current?.isDrag) return;
    const under = document.elementFromPoint(clientX, clientY)?.closest<HTMLElement>("[data-state]");
    finish(under ? Number(under.dataset.state) : undefined);
  }

  const handleOf = (from: number): ComponentProps<"button"> => ({
    "aria-pressed": drawn?.from === from,
    onPointerDown({ clientX: x, clientY: y, currentTarget, pointerId }) {
      press.current = { x, y, isDrag: false };
      currentTarget.setPointerCapture(pointerId);
    },
    onPointerMove: (event) => drag(from, event),
    onPointerUp: drop,
    onPointerCancel: () => finish(),
    onClick({ detail }) {
      // A drag ends with a click as well. One from the keyboard has no count.
      if (detail === 0 || !press.current?.isDrag) setDrawn(drawn?.from === from ? undefined : { from });
      press.current = null;
    },
  });

  return { from: drawn?.from, pointer: drawn?.pointer, handleOf, finish };
}
