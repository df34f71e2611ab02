// Keeps a page's failure to that page.

import { TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { Empty } from "../ui/Page";

/** The usual cause is an upgraded server, which no longer has the scripts that this tab asks for. */
export class Fallback extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  render(): ReactNode {
    if (!this.state.error) return this.props.children;
    const reload = <button onClick={() => location.reload()}>Load the dashboard again</button>;
    return (
      <Empty icon={TriangleAlert} title="This page cannot be shown" action={reload}>
        {this.state.error.message}
      </Empty>
    );
  }
}
