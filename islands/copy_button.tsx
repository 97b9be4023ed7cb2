import type { VNode } from "preact";
import { CopyAction } from "../components/values/copy_action.tsx";

/** An icon button that copies a short text. */
export default function CopyButton({ text, label }: { text: string; label: string }): VNode {
  return <CopyAction label={label} text={() => text} />;
}
