import type { VNode } from "preact";
import GraphMapDiagram from "../../islands/graph_map.tsx";
import { measuresOf } from "../../model/stats/measures.ts";
import type { GraphMap } from "../../model/stats/views.ts";
import { formatRate } from "../../model/text/amounts.ts";
import { counted, formatCount } from "../../model/text/format.ts";
import { listAddress } from "../../model/views/addresses.ts";
import { type PageScope, statsAddress } from "../../model/views/stats_addresses.ts";
import { FigureCells } from "./figure_cells.tsx";

const MEASURES = measuresOf("Visits", []);

export function MapView(
  { map: { graphs, graph }, scope }: { map: GraphMap; scope: PageScope },
): VNode {
  return (
    <>
      {graphs.length > (graph ? 1 : 0) && (
        <nav class="actions" aria-label="Graphs">
          {graphs.map(({ name, runs }) => (
            <a
              key={name}
              class="button graph-choice"
              href={statsAddress("/stats/map", scope, { graph: name })}
              aria-current={name === graph?.name || undefined}
            >
              <span class="truncate">{name}</span> {formatCount(runs)}
            </a>
          ))}
        </nav>
      )}
      {graph && (
        <div class="graph-map">
          <section class="panel map-panel" aria-labelledby="map-title">
            <div class="panel-header">
              <h2 id="map-title" class="truncate">{graph.name}</h2>
              <a class="link number" href={listAddress(graph.q)}>{counted(graph.runs, "run")}</a>
            </div>
            <GraphMapDiagram graph={graph} />
            <p class="panel-note faint">
              A node has its median time and its total cost. No run took a dotted edge. A click
              leads to the runs, each at that step.
            </p>
          </section>
          <Tables graph={graph} />
        </div>
      )}
    </>
  );
}

function Tables(
  { graph: { nodes, edges, runs: all } }: { graph: NonNullable<GraphMap["graph"]> },
): VNode {
  return (
    <div class="map-tables">
      <div class="panel table-scroll" tabIndex={0}>
        <table class="table map-nodes" aria-label="Nodes">
          <thead>
            <tr>
              <th scope="col">Node</th>
              {MEASURES.map(({ title }) => <th key={title} scope="col" class="number">{title}</th>)}
            </tr>
          </thead>
          <tbody>
            {nodes.map((node) => (
              <tr key={node.id}>
                <th scope="row" class="truncate">
                  <a class="link" href={listAddress(node.q)} title={counted(node.runs, "run")}>
                    {node.name}
                  </a>
                </th>
                <FigureCells measures={MEASURES} figures={node} errorsQ={node.errorsQ} />
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <div class="panel table-scroll" tabIndex={0}>
        <table class="table map-edges" aria-label="Edges">
          <thead>
            <tr>
              <th scope="col">Edge</th>
              <th scope="col" class="number">Taken</th>
              <th scope="col" class="number">Runs</th>
              <th scope="col" class="number">Of all runs</th>
            </tr>
          </thead>
          <tbody>
            {edges.map(({ id, from, to, count, runs, q }) => (
              <tr key={id}>
                <th scope="row" class="truncate">
                  {runs > 0
                    ? <a class="link" href={listAddress(q)}>{from} → {to}</a>
                    : <span class="faint">{from} → {to}</span>}
                </th>
                <td class="number">{formatCount(count)}</td>
                <td class="number">{formatCount(runs)}</td>
                <td class="number">{formatRate(runs / all)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </div>
  );
}
