import type { VNode } from "preact";
import { nameTerm } from "../../model/search/terms.ts";
import { clip, formatCount, formatMillis, UNKNOWN } from "../../model/text/format.ts";
import { listAddress, threadAddress } from "../../model/views/addresses.ts";
import type { ThreadRow } from "../../model/views/thread_list.ts";
import { Cost, Tokens } from "../spend.tsx";
import { StatusLabel } from "../status.tsx";
import { Time } from "../time.tsx";

const COLUMNS = ["Latest status", "Thread", "First input", "User", "Service"];
const AMOUNTS = ["Runs", "Failed", "Tokens", "Cost", "Total time", "Latest run"];

export function ThreadTable({ threads }: { threads: readonly ThreadRow[] }): VNode {
  return (
    <div class="table-scroll" tabIndex={0}>
      <table class="table threads" aria-label="Threads">
        <thead>
          <tr>
            {COLUMNS.map((name) => <th key={name} scope="col">{name}</th>)}
            {AMOUNTS.map((name) => <th key={name} scope="col" class="number">{name}</th>)}
          </tr>
        </thead>
        <tbody>
          {threads.map((row) => (
            <tr key={row.thread}>
              <td>
                <StatusLabel status={row.status} />
              </td>
              <th scope="row" class="truncate">
                <a class="link" href={threadAddress(row.thread)} title={row.thread}>
                  {clip(row.thread)}
                </a>
              </th>
              <td class="truncate thread-input">{clip(row.input, 160)}</td>
              <td class="truncate">
                {row.user === null
                  ? UNKNOWN
                  : (
                    <a href={listAddress(nameTerm("user", row.user), null, "/threads")}>
                      {row.user}
                    </a>
                  )}
              </td>
              <td class="truncate">{row.service ?? UNKNOWN}</td>
              <td class="number">{formatCount(row.runs)}</td>
              <td class="number">{row.failed > 0 ? formatCount(row.failed) : UNKNOWN}</td>
              <td class="number">
                <Tokens {...row} />
              </td>
              <td class="number">
                <Cost {...row} />
              </td>
              <td class="number">{formatMillis(row.durationMs)}</td>
              <td class="number">
                <Time iso={row.lastTime} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
