// The map's camera: it takes in the whole world, follows a member's eyes, or stays where it was put.

import { useState } from "react";

import type { MapExtent, MapPoint, RoomMap } from "../api/schema";
import { around, bounded, fitted, flatten, moved, type Camera, type Flat, type Plane } from "./camera";

interface Aim {
  at: "world" | "eyes" | Flat;
  /** Without one, all that it is aimed at fits. */
  scale?: number;
}

export interface Steering {
  camera: Camera;
  isFollowing: boolean;
  resize: (size: Flat) => void;
  /** As a gesture does: each pixel goes to `pixel * factor + shift`. */
  move: (factor: number, shift: Flat) => void;
  zoom: (factor: number) => void;
  centreOn: (point: MapPoint) => void;
  fit: () => void;
  follow: () => void;
}

const ORIGIN: MapExtent = { min: [0, 0, 0], max: [0, 0, 0] };

/** It only grows, or the picture would shake with the outermost entity. */
function useWorld(extent: MapExtent | null) {
  const [world, setWorld] = useState(extent);
  const holds = (point: MapPoint) =>
    world !== null && point.every((at, axis) => at >= world.min[axis]! && at <= world.max[axis]!);
  if (extent && !(holds(extent.min) && holds(extent.max))) {
    setWorld(world ? around([world.min, world.max, extent.min, extent.max]) : extent);
  }
  return [world ?? ORIGIN, () => setWorld(extent)] as const;
}

/** A change of plane or of member starts the aim afresh. */
export function useCamera({ extent, range }: RoomMap, plane: Plane, member: string): Steering {
  const [size, resize] = useState<Flat>([800, 500]);
  const [world, shrinkWorld] = useWorld(extent);
  const subject = `${plane.name} ${plane.isFlipped} ${member}`;
  const [chosen, choose] = useState<Aim & { subject: string }>();
  const aim: Aim = chosen?.subject === subject ? chosen : { at: member ? "eyes" : "world" };
  const setAim = (next: Aim) => choose({ ...next, subject });

  const cameraFor = ({ at, scale }: Aim): Camera => {
    const reach = range?.leave_radius;
    const whole = fitted(plane, size, world);
    const eyes = at === "eyes" && range?.eyes.length ? around(range.eyes, (reach ?? 0) * 1.2) : undefined;
    const framed = eyes ? fitted(plane, size, eyes) : whole;
    return {
      ...framed,
      centre: Array.isArray(at) ? at : framed.centre,
      scale: scale ?? (reach ? framed : whole).scale,
    };
  };
  const camera = cameraFor(aim);

  return {
    camera,
    isFollowing: aim.at === "eyes",
    resize,
    // Several steps of a gesture may come before the next render.
    move: (factor, shift) =>
      choose((last) => {
        const next = moved(cameraFor(last?.subject === subject ? last : aim), factor, shift);
        return { subject, at: next.centre, scale: next.scale };
      }),
    zoom: (factor) =>
      setAim({ at: aim.at === "eyes" ? "eyes" : camera.centre, scale: bounded(camera.scale * factor) }),
    centreOn: (point) => setAim({ at: flatten(plane, point), scale: camera.scale }),
    fit: () => {
      shrinkWorld();
      setAim({ at: "world" });
    },
    follow: () => setAim({ at: "eyes" }),
  };
}
