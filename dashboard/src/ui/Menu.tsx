// The "…" button, and the less common actions behind it.

import { Content, Item, Portal, Root, Trigger } from "@radix-ui/react-dropdown-menu";
import { Ellipsis, type LucideIcon } from "lucide-react";
import { type ReactNode, useRef } from "react";

export interface MenuItem {
  label: string;
  icon?: LucideIcon;
  danger?: boolean;
  onSelect: () => void;
}

interface MenuProps {
  /** For screen readers, such as "Actions for arcade". */
  label: string;
  /** `false` stands for an item that does not apply. */
  items: (MenuItem | false)[];
  /** What the button shows in place of the dots. */
  children?: ReactNode;
}

export function Menu({ label, items, children }: MenuProps) {
  const [button, chosen] = [useRef<HTMLButtonElement>(null), useRef<MenuItem>(null)];
  const offered = items.filter((item) => item !== false);
  if (offered.length === 0) return null;

  // The action waits until the focus is back on the button, so that a dialog can return it there.
  function act(event: Event) {
    const item = chosen.current;
    if (!item) return;
    event.preventDefault();
    chosen.current = null;
    button.current?.focus();
    item.onSelect();
  }

  return (
    <Root modal={false}>
      <Trigger ref={button} className={children ? "quiet" : "quiet icon"} aria-label={label}>
        {children ?? <Ellipsis />}
      </Trigger>
      <Portal>
        <Content className="menu" align="end" sideOffset={4} collisionPadding={8} onCloseAutoFocus={act}>
          {offered.map((item) => (
            <Item
              key={item.label}
              className={item.danger ? "error-text" : ""}
              onSelect={() => (chosen.current = item)}
            >
              {item.icon && <item.icon />}
              {item.label}
            </Item>
          ))}
        </Content>
      </Portal>
    </Root>
  );
}
