/** Identifies a run within a trace. Without `run`, it is the outermost run. */
export interface RunPlace {
  traceId: string;
  run?: string;
}

export const VIEWS = ["changes", "update", "state_before", "state_after"] as const;
export type View = typeof VIEWS[number];

/** Steps count from 1. Without a step, the view shows the last one and follows a live run. */
export interface Selection {
  step?: number;
  view?: View;
}

export function readSelection(query: URLSearchParams): Selection {
  const step = query.get("step") ?? "";
  return {
    step: /^\d+$/.test(step) ? Math.max(1, Number(step)) : undefined,
    view: VIEWS.find((view) => view === query.get("view")),
  };
}

export function graphAddress({ traceId, run }: RunPlace, { step, view }: Selection = {}): string {
  const query = [
    run && `run=${run}`,
    // A bare address would lead to the timeline when the graph is inferred.
    step ? `step=${step}` : !run && "graph",
    view && `view=${view}`,
  ];
  return `/traces/${traceId}?${query.filter(Boolean).join("&")}`;
}

/** The address of one of the run's data routes, such as `live`. */
export function dataAddress({ traceId, run }: RunPlace, path: string): string {
  return `/traces/${traceId}/${path}?${run ? `run=${run}` : "graph"}`;
}
