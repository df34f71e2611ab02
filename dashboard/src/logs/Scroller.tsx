// Scrolls lines that come and go at both ends, and keeps the reader's place. It is a class because no hook
// can measure the page just before React changes it.

import { Component, createRef, type KeyboardEvent, type ReactNode } from "react";

const AT_END_PX = 4;
const NEAR_PX = 600;

export interface Position {
  nearStart: boolean;
  nearEnd: boolean;
  atEnd: boolean;
}

interface Props {
  /** Stay at the end as lines come. */
  sticks: boolean;
  onMove: (position: Position) => void;
  children: ReactNode;
}

interface Place {
  wasAtEnd: boolean;
  line?: HTMLElement;
  top: number;
}

export class Scroller extends Component<Props, object, Place> {
  private readonly element = createRef<HTMLDivElement>();
  private readonly sizes = new ResizeObserver(() => this.settle(this.props.sticks));
  private reported = "";

  override componentDidMount() {
    const box = this.element.current!;
    const open = box.querySelector<HTMLElement>(".logs-line.open");
    box.scrollTop = open ? open.offsetTop - box.clientHeight / 3 : box.scrollHeight;
    this.sizes.observe(box);
  }

  override componentWillUnmount() {
    this.sizes.disconnect();
  }

  override getSnapshotBeforeUpdate(): Place {
    const box = this.element.current!;
    const line = [...box.querySelectorAll<HTMLElement>(".logs-line")].find(
      (line) => line.offsetTop + line.offsetHeight > box.scrollTop,
    );
    return { wasAtEnd: this.position().atEnd, line, top: line ? line.offsetTop - box.scrollTop : 0 };
  }

  override componentDidUpdate(before: Props, _: object, { wasAtEnd, line, top }: Place) {
    const box = this.element.current!;
    const moved = line?.isConnected ? line.offsetTop - box.scrollTop - top : 0;
    // Setting it, even to what it is, would end a smooth scroll.
    if (Math.abs(moved) >= 1) box.scrollTop += moved;
    this.settle(this.props.sticks ? wasAtEnd || !before.sticks : !line);
  }

  private position(): Position {
    const { scrollTop, scrollHeight, clientHeight } = this.element.current!;
    const below = scrollHeight - scrollTop - clientHeight;
    return { nearStart: scrollTop < NEAR_PX, nearEnd: below < NEAR_PX, atEnd: below < AT_END_PX };
  }

  private settle(toEnd: boolean) {
    const box = this.element.current;
    if (!box) return;
    if (toEnd) box.scrollTop = box.scrollHeight;
    const position = this.position();
    if (JSON.stringify(position) === this.reported) return;
    this.reported = JSON.stringify(position);
    this.props.onMove(position);
  }

  override render() {
    return (
      <div
        ref={this.element}
        className="logs-scroller"
        role="log"
        aria-label="Log lines"
        aria-live="off"
        tabIndex={0}
        onScroll={() => this.settle(false)}
        onKeyDown={moveFocus}
      >
        {this.props.children}
      </div>
    );
  }
}

/** The arrow keys go from line to line, so that Tab need not. */
function moveFocus(event: KeyboardEvent<HTMLElement>) {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  const toggles = [...event.currentTarget.querySelectorAll<HTMLElement>(".logs-toggle")];
  const at = toggles.indexOf(event.target as HTMLElement);
  if (step === undefined || at < 0) return;
  event.preventDefault();
  toggles[at + step]?.focus();
}
