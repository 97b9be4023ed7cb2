import { useLayoutEffect, useState } from "preact/hooks";
import { type ChosenFile, droppedFiles } from "./dropped_files.ts";

/** Makes the whole page take files and folders. Returns whether some are held over it. */
export function useFileDrop(onDrop: (files: ChosenFile[]) => void): boolean {
  const [isOver, setOver] = useState(false);
  useLayoutEffect(() => {
    const listening = new AbortController();
    // The browser fires `dragenter` on the next element before `dragleave` on the last, so the two
    // are counted.
    let depth = 0;
    function on(
      type: "dragenter" | "dragover" | "dragleave" | "drop",
      act: (data: DataTransfer) => void,
    ): void {
      document.addEventListener(type, (event) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        act(event.dataTransfer);
        setOver(depth > 0);
      }, listening);
    }
    on("dragenter", () => depth++);
    on("dragleave", () => depth = Math.max(0, depth - 1));
    on("dragover", (data) => data.dropEffect = "copy");
    on("drop", (data) => {
      depth = 0;
      droppedFiles(data).then(onDrop);
    });
    // A row that is replaced during a drag fires no `dragleave`. `pointermove` never fires during a
    // drag, so it shows that the drag is over.
    document.addEventListener("pointermove", () => setOver(Boolean(depth = 0)), listening);
    return () => listening.abort();
  }, []);
  return isOver;
}
