import type { View } from "../../model/views/graph_addresses.ts";

/** Where the replay of a run is, and the ways to move it. */
export interface Replay {
  /** The selected step, counted from 0. It is -1 while the run has no steps. */
  index: number;
  /** The view that the reader chose. A step may lack it. */
  view: View | undefined;
  playing: boolean;
  /** `replaceHistory` leaves no entry in the browser's history. */
  goTo(index: number, replaceHistory?: boolean): void;
  /** In a live run this also goes on to each new step. */
  goToLast(): void;
  show(view: View): void;
  togglePlaying(): void;
}
