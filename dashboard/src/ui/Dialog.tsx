// Modal dialogs. One is open for as long as it is rendered.

import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { Form, type FormProps } from "./Form";

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children?: ReactNode;
}

export function Dialog({ title, wide, onClose, children }: DialogProps) {
  const id = useId();
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    // Closing, unlike removing, gives the focus back to where it was.
    return () => dialog?.close();
  }, []);

  return (
    <dialog
      ref={element}
      className={wide ? "dialog wide" : "dialog"}
      aria-labelledby={id}
      onCancel={(event) => {
        // A file picker's "cancel" bubbles.
        if (event.target === event.currentTarget) onClose();
      }}
    >
      <h2 id={id}>{title}</h2>
      {children}
      {/* Last, so that the first field gets the focus. */}
      <button type="button" className="quiet icon dialog-close" aria-label="Close" onClick={onClose}>
        <X />
      </button>
    </dialog>
  );
}

/** Closes itself once `onSubmit` has succeeded. With only a sentence in it, it asks for confirmation. */
export function FormDialog({
  title,
  wide,
  onClose,
  ...form
}: DialogProps & Omit<FormProps, "onDone" | "onCancel">) {
  return (
    <Dialog {...{ title, wide, onClose }}>
      <Form {...form} onDone={onClose} onCancel={onClose} />
    </Dialog>
  );
}
