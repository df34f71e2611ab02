// The frame around every page of someone who is logged in.

import { Menu as Bars, X } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Link, useLocation } from "wouter";
import logo from "../logo.svg";
import { useCluster } from "../nodes/useCluster";
import { useEndPlayersOnLeave } from "../playground/players";
import type { Failure } from "../ui/Loaded";
import { Notice } from "../ui/Status";
import { Toasts } from "../ui/toast";
import { Account } from "./Account";
import { Navigation } from "./Navigation";
import "./shell.css";

function Offline({ error }: { error: Failure }) {
  const cluster = useCluster();
  const lacksValkey = cluster && error.code === "store_failed";
  return (
    <Notice tone="error">
      <strong>{lacksValkey ? "Valkey" : "The server"} does not answer.</strong> This page shows what it last
      heard, and keeps trying.
      {cluster &&
        (lacksValkey
          ? " Matches run on while the nodes’ leases last, and then stand still until it is back."
          : " Another node may be taking over as the lead, or the one at this address may have stopped.")}
    </Notice>
  );
}

/** `error` is why the server cannot be asked, if it cannot. */
export function Shell({ error, children }: { error: Failure | null; children: ReactNode }) {
  useEndPlayersOnLeave();
  const isOffline = error !== null;
  const [path] = useLocation();
  const main = useRef<HTMLElement>(null);
  // On a phone the menu is open for one path, and so closes with any link.
  const [menuPath, setMenuPath] = useState<string | null>(null);
  if (menuPath !== null && menuPath !== path) setMenuPath(null);
  const isOpen = menuPath !== null;

  useEffect(() => {
    scrollTo(0, 0);
    // The link that led here may have gone with its page.
    if (document.activeElement === document.body) main.current?.focus({ preventScroll: true });
  }, [path]);

  return (
    <div className="shell">
      <button className="skip" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <aside className={isOpen ? "sidebar open" : "sidebar"}>
        <div className="sidebar-head">
          <Link href="/" className="brand">
            <img src={logo} alt="" width={26} height={26} />
            Innkeep
          </Link>
          <span className={isOffline ? "connection lost" : "connection"} role="status">
            {isOffline ? "Offline" : "Live"}
          </span>
          <button
            className="quiet icon menu-toggle"
            aria-label="Menu"
            aria-expanded={isOpen}
            onClick={() => setMenuPath(isOpen ? null : path)}
          >
            {isOpen ? <X /> : <Bars />}
          </button>
        </div>
        <Navigation onChoose={() => setMenuPath(null)} />
        <Account />
      </aside>
      <main ref={main} tabIndex={-1}>
        {error && <Offline error={error} />}
        {children}
      </main>
      <Toasts />
    </div>
  );
}
