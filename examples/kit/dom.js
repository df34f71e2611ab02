// Finding and making elements.

/**
 * The element with this id, checked to be of this type.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`The page has no ${type.name} with the id "${id}"`);
  return found;
}

/**
 * A new element. Strings among the children become text, never markup, so they may come from players.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return Object.assign(made, properties);
}

/**
 * Like `replaceChildren`, but a child that is the same as before is kept. That way a
 * redraw neither swallows a click nor takes the keyboard's focus away.
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} children
 */
export function redraw(parent, children) {
  const old = [...parent.children];
  const wanted = children.map((child) => old.find((other) => other.isEqualNode(child)) ?? child);
  const focusedId = parent.contains(document.activeElement) ? document.activeElement?.id : undefined;
  for (const child of old) {
    if (!wanted.includes(child)) child.remove();
  }
  for (const [index, child] of wanted.entries()) {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  }
  if (focusedId) document.getElementById(focusedId)?.focus();
}

/**
 * Leaves the same text alone, since a screen reader announces every change to a status line.
 * @param {HTMLElement} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}
