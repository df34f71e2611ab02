// The map's canvas, and what the pointer and the keys do on it.

import { select } from "d3-selection";
import { zoom, zoomIdentity, type D3ZoomEvent } from "d3-zoom";
import { Maximize, Minus, Plus } from "lucide-react";
import { useEffect, useEffectEvent, useId, useRef, useState } from "react";
import type { KeyboardEvent, MouseEvent } from "react";

import type { MapEntity } from "../api/schema";
import { useTheme } from "../ui/theme";
import { pixelOf, type Flat } from "./camera";
import { draw, entityAt, type Picture } from "./drawing";
import type { Steering } from "./useCamera";
import { place } from "./words";

interface Props {
  picture: Picture;
  steering: Steering;
  isDeep: boolean;
  /** The id of the text that says what is on the map. */
  describedBy: string;
  onChoose: (entity: string | null) => void;
}

const ZOOM_STEP = 1.5;
const PAN_STEP_PX = 60;
const REACH_PX = 18;

const pixelUnder = ({ nativeEvent }: MouseEvent): Flat => [nativeEvent.offsetX, nativeEvent.offsetY];

export function MapCanvas({ picture, steering, isDeep, describedBy, onChoose }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [pointer, setPointer] = useState<Flat>();
  const hovered = pointer && entityAt(picture, pointer, REACH_PX);
  const [keysId, { resize }] = [useId(), steering];
  const move = useEffectEvent(steering.move);

  // Every render draws, and a change of theme makes one.
  useTheme();
  useEffect(() => draw(canvas.current!, { ...picture, hovered }));

  useEffect(() => {
    const element = canvas.current!;
    const observer = new ResizeObserver(() => resize([element.clientWidth, element.clientHeight]));
    observer.observe(element);
    let last = zoomIdentity;
    const gestures = zoom<HTMLCanvasElement, unknown>()
      .clickDistance(4)
      // The wheel scrolls the page past a map that is not in use.
      .filter((event: WheelEvent) =>
        event.type === "wheel" ? event.ctrlKey || document.activeElement === element : !event.button,
      )
      .on("start", () => element.focus({ preventScroll: true }))
      .on("zoom", ({ transform }: D3ZoomEvent<HTMLCanvasElement, unknown>) => {
        const factor = transform.k / last.k;
        move(factor, [transform.x - last.x * factor, transform.y - last.y * factor]);
        last = transform;
      });
    select(element).property("__zoom", last).call(gestures);
    return () => {
      observer.disconnect();
      select(element).on(".zoom", null);
    };
  }, [resize]);

  function step(by: 1 | -1) {
    const { entities, chosen } = picture;
    const at = entities.findIndex(({ id }) => id === chosen?.id);
    onChoose(entities.at(at < 0 ? Math.min(by, 0) : (at + by) % entities.length)?.id ?? null);
  }

  function press(event: KeyboardEvent) {
    const actions: Record<string, () => void> = {
      ArrowLeft: () => steering.move(1, [PAN_STEP_PX, 0]),
      ArrowRight: () => steering.move(1, [-PAN_STEP_PX, 0]),
      ArrowUp: () => steering.move(1, [0, PAN_STEP_PX]),
      ArrowDown: () => steering.move(1, [0, -PAN_STEP_PX]),
      "+": () => steering.zoom(ZOOM_STEP),
      "=": () => steering.zoom(ZOOM_STEP),
      "-": () => steering.zoom(1 / ZOOM_STEP),
      "0": steering.fit,
      n: () => step(1),
      p: () => step(-1),
      escape: () => onChoose(null),
    };
    const action = actions[event.key] ?? actions[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  const buttons = [
    { label: "Zoom in", Icon: Plus, onClick: () => steering.zoom(ZOOM_STEP) },
    { label: "Zoom out", Icon: Minus, onClick: () => steering.zoom(1 / ZOOM_STEP) },
    { label: "Fit the world", Icon: Maximize, onClick: steering.fit },
  ];
  return (
    <div>
      <div className="map-stage">
        <canvas
          ref={canvas}
          role="application"
          tabIndex={0}
          aria-label="Map of the entities"
          aria-describedby={`${describedBy} ${keysId}`}
          data-pointing={hovered ? "" : undefined}
          onPointerMove={(event) =>
            setPointer(event.pointerType === "touch" || event.buttons ? undefined : pixelUnder(event))
          }
          onPointerLeave={() => setPointer(undefined)}
          onClick={(event) => onChoose(entityAt(picture, pixelUnder(event), REACH_PX)?.id ?? null)}
          onKeyDown={press}
        />
        <div className="map-buttons">
          {buttons.map(({ label, Icon, onClick }) => (
            <button key={label} className="icon" aria-label={label} title={label} onClick={onClick}>
              <Icon />
            </button>
          ))}
        </div>
        {hovered && <Tip entity={hovered} {...{ picture, isDeep }} />}
      </div>
      <p id={keysId} className="map-keys muted">
        Drag or use the arrows to move. After a click, the wheel, <kbd>+</kbd> and <kbd>-</kbd> zoom,{" "}
        <kbd>0</kbd> fits, and <kbd>N</kbd> and <kbd>P</kbd> choose the next and the previous entity.
      </p>
    </div>
  );
}

function Tip({ entity, picture, isDeep }: { entity: MapEntity; picture: Picture; isDeep: boolean }) {
  const { id, kind, at, owner, sent } = entity;
  const [[x, y], [width, height]] = [pixelOf(picture.camera, at), picture.camera.size];
  // Towards the middle, where there is room.
  const style = {
    ...(x < width / 2 ? { left: x + 14 } : { right: width - x + 14 }),
    ...(y < height / 2 ? { top: y + 14 } : { bottom: height - y + 14 }),
  };
  return (
    <div className="map-tip" role="tooltip" style={style}>
      <strong>
        <bdi>{kind}</bdi>
      </strong>{" "}
      <span className="mono muted">{id}</span>
      {owner && <div>{picture.names.get(owner) ?? owner}</div>}
      <div className="muted">
        {place(at, isDeep)}
        {sent === false && " · not sent"}
      </div>
    </div>
  );
}
