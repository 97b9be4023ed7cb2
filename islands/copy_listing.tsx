import type { VNode } from "preact";
import { CopyAction } from "../components/values/copy_action.tsx";

/** Copies the text of an element, which may be too long to send to the page a second time. */
export default function CopyListing({ target, name }: { target: string; name: string }): VNode {
  return (
    <CopyAction
      label={`Copy ${name}`}
      text={() => document.getElementById(target)!.textContent}
    />
  );
}
