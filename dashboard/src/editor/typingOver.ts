// Left to itself, Chromium gives what is typed over a selection an inline style, which the page's policy
// refuses. So the editor makes that change itself.

import { EditorView } from "@codemirror/view";

export const typingOver = EditorView.domEventHandlers({
  beforeinput({ inputType, data, isComposing }, view) {
    const shown = getSelection();
    if (inputType !== "insertText" || data === null || isComposing || shown?.isCollapsed !== false)
      return false;
    // The browser reports a new selection late, and the input may come first.
    if (view.state.selection.main.empty) {
      const range = shown.getRangeAt(0);
      const anchor = view.posAtDOM(range.startContainer, range.startOffset);
      view.dispatch({ selection: { anchor, head: view.posAtDOM(range.endContainer, range.endOffset) } });
    }
    const { state } = view;
    const { from, to } = state.selection.main;
    const plain = () =>
      state.update(state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    const handlers = state.facet(EditorView.inputHandler);
    if (!handlers.some((handle) => handle(view, from, to, data, plain))) view.dispatch(plain());
    return true;
  },
});
