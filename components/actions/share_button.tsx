import type { VNode } from "preact";

/** A link to the page that saves a trace, a thread or a comparison as one HTML file. */
export function ShareButton(
  selected: { trace: string } | { thread: string } | { a: string; b: string },
): VNode {
  return <a class="button quiet" href={`/share?${new URLSearchParams(selected)}`}>Share</a>;
}
