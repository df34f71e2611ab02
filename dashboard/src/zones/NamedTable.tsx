// A table of named things that the page holds in full, with a search and pages once there are many.

import { SearchBox } from "../ui/Controls";
import { Empty } from "../ui/Page";
import { type Column, Pager, Table } from "../ui/Table";
import { useParams } from "../ui/useParams";

const PAGE_ROWS = 50;
const ROWS_WORTH_A_SEARCH = 8;

interface Props<Row> {
  /** What the rows are, such as "zones". */
  noun: string;
  /** Starts the names of its parameters in the URL. */
  prefix?: string;
  columns: Column<Row>[];
  rows: Row[];
}

export function NamedTable<Row extends { name: string }>({ noun, prefix = "", columns, rows }: Props<Row>) {
  const [param, setParams] = useParams();
  const [q, offsetParam] = [`${prefix}q`, `${prefix}offset`];
  const found = rows.filter(({ name }) => name.toLowerCase().includes(param(q).normalize().toLowerCase()));
  const offset = Math.max(0, Number(param(offsetParam)) || 0);
  return (
    <>
      {(rows.length > ROWS_WORTH_A_SEARCH || param(q)) && (
        <div className="toolbar">
          <SearchBox
            label={`Search ${noun}`}
            value={param(q)}
            onChange={(text) => setParams({ [q]: text, [offsetParam]: null })}
          />
        </div>
      )}
      {found.length > 0 ? (
        <Table columns={columns} rows={found.slice(offset, offset + PAGE_ROWS)} rowKey={({ name }) => name} />
      ) : (
        <Empty title={`No ${noun} match`} />
      )}
      <Pager
        offset={offset}
        limit={PAGE_ROWS}
        total={found.length}
        onOffset={(next) => setParams({ [offsetParam]: next || null })}
      />
    </>
  );
}
