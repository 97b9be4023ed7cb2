import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Icon } from "../../components/icons.tsx";
import type { DiagramProps } from "./canvas.tsx";
import type { Drawing } from "./drawing.ts";

interface Drawn {
  Canvas?: typeof import("./canvas.tsx").Canvas;
  drawing?: Drawing;
  error?: string;
}

/** Loads Mermaid and draws the run's diagram, or says why there is none. */
export function Diagram({ waits, ...props }: DiagramProps & { waits: boolean }): JSX.Element {
  const source = props.run.diagram;
  const [{ Canvas, drawing, error }, setDrawn] = useState<Drawn>({});
  useEffect(() => {
    if (source === null || waits) return;
    let wanted = true;
    import("./canvas.tsx")
      .then(async ({ Canvas, draw }): Promise<Drawn> => (
        { Canvas, drawing: await draw(source, getComputedStyle(document.body).fontFamily) }
      ))
      .catch((error): Drawn => ({ error: error.message.split("\n")[0] }))
      .then((drawn) => wanted && setDrawn(drawn));
    return () => void (wanted = false);
  }, [source, waits]);

  if (Canvas && drawing) return <Canvas {...props} drawing={drawing} />;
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
