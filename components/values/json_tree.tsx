import type { JSX } from "preact";
import { TreeRows } from "./tree/rows.tsx";
import type { Tree } from "./tree/use_tree.ts";
import { Value } from "./value.tsx";

/** A tree without a value's frame and toolbar. */
export function JsonTree({ tree }: { tree: Tree }): JSX.Element {
  return <TreeRows tree={tree} Value={Value} />;
}
