import { useEffect, useState } from "preact/hooks";
import type { draw, Drawing } from "./drawing.ts";

interface Drawn<Module> {
  module?: Module;
  drawing?: Drawing;
  error?: string;
}

/**
 * Loads a module that imports Mermaid, and lays out a diagram with it. It does nothing while the
 * source is null.
 */
export function useDrawing<Module extends { draw: typeof draw }>(
  source: string | null,
  load: () => Promise<Module>,
): Drawn<Module> {
  const [drawn, setDrawn] = useState<Drawn<Module>>({});
  useEffect(() => {
    if (source === null) return;
    let wanted = true;
    load()
      .then(async (module): Promise<Drawn<Module>> => (
        { module, drawing: await module.draw(source, getComputedStyle(document.body).fontFamily) }
      ))
      .catch((error): Drawn<Module> => ({ error: error.message.split("\n")[0] }))
      .then((drawn) => wanted && setDrawn(drawn));
    return () => void (wanted = false);
  }, [source]);
  return drawn;
}
