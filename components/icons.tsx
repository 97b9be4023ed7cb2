import type { VNode } from "preact";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5Z";

/** Each icon is one stroked path on a 16 by 16 grid. */
const PATHS = {
  // Statuses.
  completed: `${RING}M5.4 8.2l1.8 1.8 3.4-3.8`,
  failed: `${RING}M5.9 5.9l4.2 4.2m0-4.2-4.2 4.2`,
  paused: `${RING}M6.5 5.9v4.2m3-4.2v4.2`,
  stopped: `${RING}M6.25 6.25h3.5v3.5h-3.5Z`,
  running: "M8 1.75A6.25 6.25 0 1 1 1.75 8",
  // Span types.
  run: "M5.5 1.75h5v4h-5ZM1.75 10.25h4.5v4h-4.5Zm8 0h4.5v4h-4.5ZM8 5.75V8m-4 2.25V8h8v2.25",
  node: "M8 1.75l5.4 3.1v6.3L8 14.25l-5.4-3.1v-6.3Z",
  agent:
    "M4.5 5h7a2 2 0 0 1 2 2v4.5a2 2 0 0 1-2 2h-7a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2ZM8 5V2M6 8.5v1.25m4-1.25v1.25",
  model:
    "M8 1.75c.5 3.7 2.55 5.75 6.25 6.25-3.7.5-5.75 2.55-6.25 6.25C7.5 10.55 5.45 8.5 1.75 8 5.45 7.5 7.5 5.45 8 1.75Z",
  tool:
    "M11.6 2.2a3.9 3.9 0 0 0-5 4.9l-4.2 4.2a1.6 1.6 0 0 0 2.3 2.3l4.2-4.2a3.9 3.9 0 0 0 4.9-5l-2.3 2.3-1.8-.4-.4-1.8Z",
  other: "M8 5.25a2.75 2.75 0 1 0 0 5.5 2.75 2.75 0 0 0 0-5.5Z",
  // Controls.
  play: "M4.5 2.75v10.5L13 8Z",
  pause: "M5.25 3v10m5.5-10v10",
  first: "M4 3.5v9m8-9L7.5 8l4.5 4.5",
  last: "M12 3.5v9m-8-9L8.5 8 4 12.5",
  left: "M10 3.5 5.5 8l4.5 4.5",
  right: "M6 3.5 10.5 8 6 12.5",
  up: "M3.5 10 8 5.5l4.5 4.5",
  down: "M3.5 6 8 10.5 12.5 6",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6m4 0h3.5V6m0 4v3.5H10m-4 0H2.5V10",
  fold: "M5 2.5l3 3 3-3m-6 11 3-3 3 3",
  unfold: "M5 5.5l3-3 3 3m-6 5 3 3 3-3",
  close: "M4 4l8 8m0-8-8 8",
  check: "M3 8.5l3.25 3.25L13 4.5",
  copy: "M5.75 5.75h8v8h-8Zm4.5-2.25V2.25h-8v8H3.5",
  search: "M7 2.25a4.75 4.75 0 1 0 0 9.5 4.75 4.75 0 0 0 0-9.5Zm3.5 8.25 3.25 3.25",
  filter: "M2 4h12M4.5 8h7m-5 4h3",
  open: "M6.5 3H3v10h10V9.5M9.5 2.5h4v4m0-4L8 8",
  download: "M8 2v8.5M4.5 7 8 10.5 11.5 7m-9 6.5h11",
  dataset: "M2.5 3.5h11m-11 4h11m-11 4h5m4-2v5M9 12h5",
  upload: "M8 10.5V2M4.5 5.5 8 2l3.5 3.5m-9 8h11",
  trash: "M2.5 4.25h11M6 4V2.25h4V4M3.75 4.5l.6 9.25h7.3l.6-9.25",
  compare: "M2.5 5h10M10 2.5 12.5 5 10 7.5m3.5 3.5h-10M6 8.5 3.5 11 6 13.5",
  leave: "M6.5 2.5H3v11h3.5M6.5 8h7M11 5.5 13.5 8 11 10.5",
  // Things.
  timeline: "M2 3.5h8M4.5 8h6M8 12.5h6",
  thread: "M2.25 2.75h11.5v8.5H7.5l-3 2.5v-2.5H2.25Z",
  branch: "M4.5 2v12m0-3.5c0-3.5 7-1.5 7-5.5V2.5m-2 2 2-2 2 2",
  user:
    "M8 2.25a2.75 2.75 0 1 0 0 5.5 2.75 2.75 0 0 0 0-5.5ZM2.75 13.75C3.25 11.5 5.25 10.25 8 10.25s4.75 1.25 5.25 3.5",
  reply: "M3 3v4.5a2 2 0 0 0 2 2h8M10 6.5l3 3-3 3",
  code: "M5 4.5 1.5 8 5 11.5m6-7L14.5 8 11 11.5",
  keyboard: "M1.75 4h12.5v8H1.75ZM4.5 6.75h.01m2.32 0h.01m2.32 0h.01m2.33 0h.01M5.5 9.5h5",
  warning: "M8 2.25l6.25 11H1.75ZM8 6.75v2.5m0 2v.01",
  info: `${RING}M8 7.5V11m0-5.75v.01`,
} as const;

export type IconName = keyof typeof PATHS;

/** A decorative icon: the text or `aria-label` beside it carries the meaning. */
export function Icon(
  { name, class: extra, ...data }: {
    name: IconName;
    class?: string;
    [data: `data-${string}`]: string;
  },
): VNode {
  return (
    <svg class={extra ? `icon ${extra}` : "icon"} viewBox="0 0 16 16" aria-hidden="true" {...data}>
      <path d={PATHS[name]} />
    </svg>
  );
}
