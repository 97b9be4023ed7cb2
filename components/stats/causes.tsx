import type { VNode } from "preact";
import type { Stats } from "../../model/stats/views.ts";
import { formatCount } from "../../model/text/format.ts";
import { listAddress } from "../../model/views/addresses.ts";
import { statsAddress } from "../../model/views/stats_addresses.ts";
import { Time } from "../time.tsx";

export function Causes({ stats: { causes, causeCount, previous } }: { stats: Stats }): VNode {
  return (
    <section class="panel" aria-labelledby="causes-title">
      <div class="panel-header">
        <h2 id="causes-title">Errors</h2>
        {causes.length < causeCount && (
          <span class="faint">The first {causes.length} of {formatCount(causeCount)}</span>
        )}
      </div>
      {causes.length === 0
        ? <p class="panel-body faint">None of these runs had an error.</p>
        : (
          <div class="table-scroll" tabIndex={0}>
            <table class="table causes" aria-labelledby="causes-title">
              <thead>
                <tr>
                  <th scope="col">Cause, with * for numbers and ids</th>
                  <th scope="col" class="number">Runs</th>
                  <th scope="col" class="number">Of them failed</th>
                  {previous && <th scope="col" class="number">Period before</th>}
                  <th scope="col" class="number">First</th>
                  <th scope="col" class="number">Last</th>
                  <td />
                </tr>
              </thead>
              <tbody>
                {causes.map(({ cause, count, failed, previousCount, isNew, first, last, q }) => (
                  <tr key={cause}>
                    <th scope="row" class="truncate">
                      {isNew && (
                        <span
                          class="badge"
                          data-status="failed"
                          title="Not seen in the period before"
                        >
                          New
                        </span>
                      )} <a class="link" href={listAddress(q)} title={cause}>{cause}</a>
                    </th>
                    <td class="number">{formatCount(count)}</td>
                    <td class="number">{formatCount(failed)}</td>
                    {previous && <td class="number">{formatCount(previousCount)}</td>}
                    <td class="number">
                      <Time iso={first} precision="minute" />
                    </td>
                    <td class="number">
                      <Time iso={last} precision="minute" />
                    </td>
                    <td class="number">
                      <a class="link" href={statsAddress("/stats/common", { q, period: "all" })}>
                        In common
                      </a>
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        )}
    </section>
  );
}
