import type { JSX } from "preact";
import { Icon } from "../icons.tsx";
import type { DiagramProps } from "./canvas.tsx";
import { useDrawing } from "./use_drawing.ts";

/** Loads Mermaid and draws the run's diagram, or says why there is none. */
export function Diagram({ waits, ...props }: DiagramProps & { waits: boolean }): JSX.Element {
  const source = props.run.diagram;
  const { module, drawing, error } = useDrawing(
    waits ? null : source,
    () => import("./canvas.tsx"),
  );

  if (module && drawing) return <module.Canvas {...props} drawing={drawing} />;
  if (source !== null && error === undefined) return <div class="diagram" aria-busy="true" />;
  return (
    <div class="diagram is-missing" tabIndex={0}>
      <div class="empty" role="status">
        <Icon name={error === undefined ? "run" : "warning"} />
        <h3>{error === undefined ? "No diagram yet" : "The diagram could not be drawn"}</h3>
        <p>{error ?? "This run sends its diagram when it ends."}</p>
        <p>The steps work without it.</p>
        {source && (
          <details>
            <summary class="link">Its source</summary>
            <pre class="code">{source}</pre>
          </details>
        )}
      </div>
    </div>
  );
}
