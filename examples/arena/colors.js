// The colours of the world, on the screen and on the minimap.

export const COLORS = {
  floor: "#1b2433",
  floorTile: "#1e293a",
  shadow: "#0b0f17",
  wall: "#4a5b7d",
  wallFace: "#2f3b55",
  light: "#f3f0fa",
  quiet: "#aba4c0",
  drone: "#ff8577",
  wood: "#b9772f",
  darkWood: "#5d3d1c",
  gold: "#ffd777",
  ammo: "#6cc7ff",
  health: "#7ee0a3",
};
