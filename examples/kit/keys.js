// The keys that are down, by their place on the keyboard, so that WASD suits any layout.

/** @type {Set<string>} */
const down = new Set();

addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || isForPage(event)) return;
  if (scrolls(event)) event.preventDefault();
  down.add(event.code);
});
addEventListener("keyup", (event) => down.delete(event.code));
addEventListener("blur", () => down.clear());

/** @param {KeyboardEvent} event */
function scrolls({ code }) {
  return code === "Space" || code.startsWith("Arrow");
}

/**
 * A text field keeps all of its keys, and any other control its arrows and its space bar.
 * @param {KeyboardEvent} event
 */
export function isForPage(event) {
  const { target } = event;
  if (target instanceof HTMLInputElement) return ["text", "password"].includes(target.type) || scrolls(event);
  return target instanceof HTMLButtonElement && scrolls(event);
}

/** @param {string[]} codes */
export function isDown(...codes) {
  return codes.some((code) => down.has(code));
}

/** Where the arrow keys or WASD point. Each part is -1, 0 or 1. */
export function keyDirection() {
  return {
    dx: Number(isDown("ArrowRight", "KeyD")) - Number(isDown("ArrowLeft", "KeyA")),
    dy: Number(isDown("ArrowDown", "KeyS")) - Number(isDown("ArrowUp", "KeyW")),
  };
}
