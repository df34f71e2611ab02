// A page's heading, and the titled parts below it.

import type { LucideIcon } from "lucide-react";
import { type ReactNode, useId } from "react";
import { Link } from "wouter";

interface PageProps {
  title: string;
  /** The pages above this one. */
  crumbs?: { label: string; href: string }[];
  /** Beside the title. */
  badges?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Page({ title, crumbs = [], badges, description, actions, children }: PageProps) {
  return (
    <div className="page">
      <title>{`${title} · Innkeep`}</title>
      <header className="page-head">
        <div>
          {crumbs.length > 0 && (
            <nav className="crumbs" aria-label="Breadcrumb">
              {crumbs.map(({ label, href }) => (
                <Link key={href} href={href}>
                  {label}
                </Link>
              ))}
            </nav>
          )}
          <div className="row">
            <h1>{title}</h1>
            {badges}
          </div>
          {description && <p className="muted">{description}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

interface SectionProps {
  title: string;
  /** Follows the title in a quieter colour. */
  note?: ReactNode;
  controls?: ReactNode;
  /** For anything but a table or a list that reaches the card's edges. */
  padded?: boolean;
  children: ReactNode;
}

export function Section({ title, note, controls, padded, children }: SectionProps) {
  const id = useId();
  return (
    <section className="section" aria-labelledby={id}>
      <div className="section-head">
        <h2 id={id}>{title}</h2>
        <span className="muted">{note}</span>
        {controls && <div className="row">{controls}</div>}
      </div>
      <div className={padded ? "card padded" : "card"}>{children}</div>
    </section>
  );
}

interface EmptyProps {
  icon?: LucideIcon;
  title: string;
  /** What would be here, and how it comes about. */
  children?: ReactNode;
  action?: ReactNode;
}

export function Empty({ icon: Icon, title, children, action }: EmptyProps) {
  return (
    <div className="empty">
      {Icon && <Icon />}
      <strong>{title}</strong>
      {children && <p className="muted">{children}</p>}
      {action && <div className="row">{action}</div>}
    </div>
  );
}

/** Each tab is a URL. */
export function Tabs({ tabs }: { tabs: { label: ReactNode; href: string; current: boolean }[] }) {
  return (
    <nav className="tabs" aria-label="Parts of this page">
      {tabs.map(({ label, href, current }) => (
        <Link key={href} href={href} aria-current={current ? "page" : undefined}>
          {label}
        </Link>
      ))}
    </nav>
  );
}
