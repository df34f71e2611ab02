// The log page. Its filters, and the line that is open, are in the URL.

import { Download } from "lucide-react";
import { useCallback } from "react";
import { downloadFrom } from "../ui/download";
import { Menu } from "../ui/Menu";
import { Page } from "../ui/Page";
import { useParams, withParams } from "../ui/useParams";
import { filterOf, type LogFilter } from "./filter";
import { Filters } from "./Filters";
import { Lines } from "./Lines";
import { useFeedKey } from "./useFeed";
import "./logs.css";

export function Logs() {
  const [param, setParams] = useParams();
  const filter = filterOf(param);
  const open = /^[1-9]\d{0,15}$/.test(param("line")) ? Number(param("line")) : undefined;
  const onOpen = useCallback((line: number | undefined) => setParams({ line }), [setParams]);

  return (
    <Page
      title="Logs"
      actions={
        <Menu
          label="Download"
          items={[
            { label: "All matching lines, as text", onSelect: () => download(filter, "text") },
            { label: "All matching lines, as JSON", onSelect: () => download(filter, "jsonl") },
          ]}
        >
          <Download /> Download
        </Menu>
      }
    >
      <div className="card logs-frame">
        <Filters filter={filter} />
        <Lines key={useFeedKey(filter)} {...{ filter, open, onOpen }} />
      </div>
    </Page>
  );
}

/** Left to the browser, which streams it to the disk. */
function download(filter: LogFilter, format: "text" | "jsonl") {
  const href = withParams(`/api/logs/download/${format}`, { ...filter });
  downloadFrom(href);
}
