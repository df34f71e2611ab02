// Where each state, label and arrow goes. Dagre places the boxes, from the top down; the arrows are drawn through them.

import { Graph, layout } from "@dagrejs/dagre";
import type { Machine, State, Transition } from "./machine";
import { type Line, stateLines, transitionLines } from "./words";

/** Beyond these, laying out holds up typing, and the picture tells nothing. */
export const MOST_DRAWN = { states: 100, transitions: 250 };

// In pixels. `graph.css` has the same heights and type sizes.
const [LINE, NAME, NESTED] = [16, 34, 26];
const [NARROWEST, WIDEST] = [104, 240];
const [LOOP_REACH, LOOP_GAP, PORT_GAP, MARGIN] = [26, 6, 14, 28];

export interface Point {
  x: number;
  y: number;
}

/** Its point is its middle. */
export interface Box extends Point {
  width: number;
  height: number;
}

export interface Arrow {
  label: Box;
  /** As SVG has it. */
  path: string;
}

export interface Drawing {
  width: number;
  height: number;
  /** The machine's states in order, and then any that only a transition names. */
  states: { state: State; box: Box }[];
  /** One for each transition. */
  arrows: Arrow[];
}

const ruler = document.createElement("canvas").getContext("2d")!;

function widthOf(text: string, size: number, weight = 400): number {
  ruler.font = `${weight} ${size}px ${getComputedStyle(document.body).fontFamily}`;
  return Math.ceil(ruler.measureText(text).width * 1.04);
}

const widest = (lines: Line[]): number => Math.max(0, ...lines.map(({ text }) => widthOf(text, 12, 560)));

function stateBox(state: State, arrows: number): Box {
  const lines = stateLines(state);
  const nested = state.machine ? widthOf(state.machine, 12) + 20 : 0;
  const text = Math.max(widthOf(state.name, 14, 600) + (state.initial ? 16 : 0), widest(lines), nested);
  return {
    x: 0,
    y: 0,
    width: Math.min(Math.max(text + 26, arrows * PORT_GAP, NARROWEST), WIDEST),
    height: NAME + (lines.length > 0 ? lines.length * LINE + 6 : 0) + (state.machine ? NESTED : 0),
  };
}

function labelBox(transition: Transition): Box {
  const lines = transitionLines(transition);
  return { x: 0, y: 0, width: Math.min(widest(lines) + 18, WIDEST), height: lines.length * LINE + 8 };
}

/** Each state's place from the top: by its steps from an initial one, and then dead ends last. */
function walkOrder(states: State[], ends: [number, number][]): number[] {
  const next = states.map((_, state) => ends.flatMap(([from, to]) => (from === state ? [to] : [])));
  const depths = new Map(states.flatMap((state, index) => (state.initial ? [[index, 0]] : [])));
  // A map's loop also visits what is added meanwhile, which makes this breadth-first.
  const spread = () =>
    depths.forEach((depth, at) => next[at]!.forEach((to) => depths.has(to) || depths.set(to, depth + 1)));
  spread();
  for (const index of states.keys()) {
    if (depths.has(index)) continue;
    depths.set(index, 0);
    spread();
  }
  const order = [...states.keys()].sort(
    (a, b) => depths.get(a)! - depths.get(b)! || next[b]!.length - next[a]!.length,
  );
  return states.map((_, index) => order.indexOf(index));
}

/** Upright at each point, so that it passes between boxes and not across their corners. */
function curve(points: Point[]): string {
  const steps = points.map(({ x, y }, index) => {
    const last = points[index - 1];
    if (!last) return `M${x},${y}`;
    const middle = (last.y + y) / 2;
    return last.x === x ? `L${x},${y}` : `C${last.x},${middle} ${x},${middle} ${x},${y}`;
  });
  return steps.join("");
}

/** Stacks the labels of a state's transitions to itself on its right, and gives each a loop. */
function loopsBeside(box: Box, labels: Box[]): string[] {
  const side = box.x + box.width / 2;
  const share = (box.height - 8) / labels.length;
  let top = box.y - stackHeight(labels) / 2;
  return labels.map((label, index) => {
    const left = side + LOOP_REACH;
    Object.assign(label, { x: left + label.width / 2, y: top + label.height / 2 });
    top += label.height + LOOP_GAP;
    const port = box.y + (index - (labels.length - 1) / 2) * share;
    const [half, bend] = [Math.min(share / 4, 7), side + LOOP_REACH / 2];
    const out = `M${side},${port - half}C${bend},${port - half} ${bend},${label.y - 7} ${left},${label.y - 7}`;
    return `${out}v14C${bend},${label.y + 7} ${bend + 4},${port + half} ${side},${port + half}`;
  });
}

const stackHeight = (labels: Box[]): number =>
  labels.reduce((sum, { height }) => sum + height + LOOP_GAP, -LOOP_GAP);

export function layOut({ states: defined, transitions }: Machine): Drawing {
  const states = [...defined];
  function find(name: string): number {
    const index = states.findIndex((state) => state.name === name);
    return index < 0 ? states.push({ name, initial: false }) - 1 : index;
  }
  const ends = transitions.map(({ from, to }): [number, number] => [find(from), find(to)]);
  const order = walkOrder(states, ends);
  const labels = transitions.map(labelBox);
  const links = ends.flatMap(([from, to], index) => {
    const [upper, lower] = order[from]! < order[to]! ? [from, to] : [to, from];
    return from === to ? [] : [{ index, upper, lower, isUpward: upper === to }];
  });
  const sidesOf = (state: number) => ({
    below: links.filter(({ upper }) => upper === state),
    above: links.filter(({ lower }) => lower === state),
  });
  const boxes = states.map((state, index) => {
    const { above, below } = sidesOf(index);
    return stateBox(state, Math.max(above.length, below.length) + 1);
  });
  const loops = states.map((_, state) =>
    [...ends.keys()].filter((at) => ends[at]!.every((end) => end === state)),
  );

  // A label is a node of its own, so dagre sees no cycle and no two edges between the same nodes.
  const graph = new Graph<object, Box, { points?: Point[] }>();
  graph.setGraph({ nodesep: 26, edgesep: 14, ranksep: 38, marginx: MARGIN, marginy: MARGIN });
  boxes.forEach((box, state) => {
    const beside = loops[state]!.map((index) => labels[index]!);
    const width = box.width + Math.max(0, ...beside.map(({ width }) => width + 2 * LOOP_REACH));
    graph.setNode(`s${state}`, { ...box, width, height: Math.max(box.height, stackHeight(beside)) });
  });
  for (const { index, upper, lower } of links) {
    graph.setNode(`t${index}`, labels[index]);
    graph.setEdge(`s${upper}`, `t${index}`, {}).setEdge(`t${index}`, `s${lower}`, {});
  }
  if (states.length > 0) layout(graph as Parameters<typeof layout>[0], { useDynamic: false });

  const nodes = graph.nodes().map((id) => graph.node(id));
  const rowHeights = new Map<number, number>();
  nodes.forEach(({ y, height }) => rowHeights.set(y, Math.max(rowHeights.get(y) ?? 0, height)));
  const throughRow = ({ x, y }: Point): Point[] =>
    rowHeights.has(y) ? [-0.5, 0.5].map((side) => ({ x, y: y + side * rowHeights.get(y)! })) : [];
  const bends = (from: string, to: string) => graph.edge(from, to).points!.slice(1, -1);
  const routes = new Map(
    links.map(({ index, upper, lower }) => {
      const label = `t${index}`;
      const points = [...bends(`s${upper}`, label), labels[index]!, ...bends(label, `s${lower}`)];
      return [index, points.flatMap(throughRow)];
    }),
  );

  const paths: string[] = [];
  boxes.forEach((box, state) => {
    const node = graph.node(`s${state}`);
    Object.assign(box, { x: node.x - (node.width - box.width) / 2, y: node.y });
    const beside = loops[state]!.map((index) => labels[index]!);
    loopsBeside(box, beside).forEach((path, at) => (paths[loops[state]![at]!] = path));

    // Arrows meet a side in the order that they come from, each at a place of its own.
    const { above, below } = sidesOf(state);
    for (const [side, meeting] of [
      [-0.5, above],
      [0.5, below],
    ] as const) {
      const nearest = (route: Point[]) => route.at(side < 0 ? -1 : 0)!.x;
      const sorted = meeting.map(({ index }) => routes.get(index)!).sort((a, b) => nearest(a) - nearest(b));
      sorted.forEach((route, at) => {
        const x = box.x + box.width * ((at + 1) / (sorted.length + 1) - 0.5);
        const clear = { x, y: box.y + side * (rowHeights.get(box.y)! + 16) };
        const edge = { x, y: box.y + side * box.height };
        if (side < 0) route.push(clear, edge);
        else route.unshift(edge, clear);
      });
    }
  });
  for (const { index, isUpward } of links) {
    paths[index] = curve(isUpward ? routes.get(index)!.toReversed() : routes.get(index)!);
  }

  const { width = 0, height = 0 } = graph.graph() as Partial<Box>;
  return {
    width,
    height,
    states: states.map((state, index) => ({ state, box: boxes[index]! })),
    arrows: labels.map((label, index) => ({ label, path: paths[index]! })),
  };
}
