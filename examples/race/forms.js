// The fields of the dialogs that ask for a name and a password, and rows of tabs.

import { element } from "../kit/dom.js";
import { explain } from "../kit/door.js";

/** @param {string} suggestedName */
export function makeFields(suggestedName) {
  const name = element("input", {
    required: true,
    maxLength: 20,
    autocomplete: "username",
    value: suggestedName,
  });
  const password = element("input", { type: "password", autocomplete: "current-password" });
  const passwordRow = element("label", { hidden: true }, "Password", password);
  const problem = element("p", { role: "alert", hidden: true });
  const button = element("button", { className: "primary" }, "Play as a guest");

  return {
    name,
    password,
    rows: [element("label", {}, "Your name", name), passwordRow, problem, button],

    /** @param {"Guest" | "Sign up" | "Log in"} way */
    ask: (way) => {
      password.required = way !== "Guest";
      password.autocomplete = way === "Sign up" ? "new-password" : "current-password";
      passwordRow.hidden = !password.required;
      problem.hidden = true;
      button.textContent = { Guest: "Play as a guest", "Sign up": "Make my account", "Log in": "Come in" }[
        way
      ];
    },

    begin: () => {
      problem.hidden = button.disabled = true;
    },

    /** @param {unknown} reason */
    refuse: (reason) => {
      problem.textContent = explain(reason);
      problem.hidden = button.disabled = false;
    },
  };
}

/**
 * Buttons of which one is pressed, at first the first.
 * @template {string} Label
 * @param {readonly Label[]} labels
 * @param {(label: Label) => void} onChoice
 */
export function makeTabs(labels, onChoice) {
  const buttons = labels.map((label, index) => {
    const button = element("button", { type: "button", ariaPressed: String(index === 0) }, label);
    button.addEventListener("click", () => {
      for (const other of buttons) other.ariaPressed = String(other === button);
      onChoice(label);
    });
    return button;
  });
  return element("div", { className: "tabs" }, ...buttons);
}
