import type { View } from "../../model/views/graph_addresses.ts";

/** Where the replay of a run is, and the ways to move it. */
export interface Replay {
  /** From 0, and -1 while the run has no steps. */
  index: number;
  /** The view that the reader chose. A step may lack it. */
  view: View | undefined;
  playing: boolean;
  /** `inPassing` leaves no entry in the browser's history. */
  goTo(index: number, inPassing?: boolean): void;
  /** In a live run this also goes on to each new step. */
  goToLast(): void;
  show(view: View): void;
  togglePlaying(): void;
}

/** Handles a click on a link in the page, unless it is to open a new tab or window. */
export function inPage(action: () => void): (event: MouseEvent) => void {
  return (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    action();
  };
}
