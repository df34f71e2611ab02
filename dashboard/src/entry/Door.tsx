// The frame of the screens that come before the dashboard.

import type { ReactNode } from "react";
import logo from "../logo.svg";
import "./entry.css";

export function Door({ title, children }: { title: string; children: ReactNode }) {
  return (
    <main className="door">
      <div className="brand">
        <img src={logo} alt="" width={32} height={32} />
        Innkeep
      </div>
      <div className="card">
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}
