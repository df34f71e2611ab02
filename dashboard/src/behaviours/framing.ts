// Fits the drawing to its frame, and keeps what matters in sight.

import { type RefObject, useLayoutEffect, useState } from "react";

/** Smaller text is hard to read, so a wider drawing scrolls. */
const SMALLEST_SCALE = 0.65;
/** Always left free. If the scale followed the scroll bar, each could switch the other on and off. */
const SCROLL_BAR = 16;

type Frame = RefObject<HTMLElement | null>;

export function useScale(frame: Frame, width: number): number {
  const [room, setRoom] = useState(Infinity);
  useLayoutEffect(() => {
    const element = frame.current!;
    const measure = () => setRoom(element.offsetWidth - SCROLL_BAR);
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, [frame]);
  return Math.max(Math.min(room / Math.max(width, 1), 1), SMALLEST_SCALE);
}

/** Whenever `key` changes, scrolls the frame, and never the page, to the element that `selector` finds. */
export function useInView(frame: Frame, selector: string, key: string): void {
  useLayoutEffect(() => {
    const element = frame.current!;
    const [outer, inner] = [element, element.querySelector(selector)].map((at) =>
      at?.getBoundingClientRect(),
    );
    if (!outer || !inner) return;
    const past = (start: "left" | "top", end: "right" | "bottom") =>
      Math.min(inner[start] - outer[start] - SCROLL_BAR, 0) ||
      Math.max(inner[end] - outer[end] + 2 * SCROLL_BAR, 0);
    element.scrollBy(past("left", "right"), past("top", "bottom"));
  }, [frame, selector, key]);
}
