// The frame around every page of someone who is logged in.

import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { api } from "./api/client";
import { setVisitor, zonesQuery } from "./api/queries";
import type { Session } from "./api/types";
import logo from "./logo.svg";
import "./shell.css";
import { useLastError } from "./ui/useLastError";

export function Shell({ session, children }: { session: Session; children: ReactNode }) {
  const outage = useLastError(useQuery(zonesQuery));
  const logout = useMutation({ mutationFn: api.logout, onSuccess: () => setVisitor("not_logged_in") });

  return (
    <>
      <header className="top-bar">
        <div className="column">
          <Link href="/" className="brand">
            <img src={logo} alt="" width={26} height={26} />
            Innkeep
          </Link>
          <span className="server-version muted">{session.server_version}</span>
          <span className={outage ? "connection lost" : "connection"} role="status">
            {outage ? "Offline" : "Live"}
          </span>
          <span className="account">{session.name}</span>
          <button onClick={() => logout.mutate()}>Log out</button>
        </div>
      </header>
      <main className="column">
        {outage && (
          <p className="notice warn" role="alert">
            <strong>{outage.message}</strong> This page shows what it last heard, and keeps trying.
          </p>
        )}
        {logout.error && (
          <p className="notice error" role="alert">
            <strong>You are still logged in.</strong> {logout.error.message}
          </p>
        )}
        {children}
      </main>
    </>
  );
}
