// Imported for its effect, on the server and in the browser: every address that JSX gives to an
// element gains the base path.
import { options, type VNode } from "preact";
import { withBase } from "../../model/views/site.ts";

const ADDRESSES = ["href", "src", "action", "formAction"];

const nextHook = options.vnode;
options.vnode = (vnode: VNode): void => {
  if (typeof vnode.type === "string") {
    const props = vnode.props as Record<string, unknown>;
    for (const name of ADDRESSES) {
      if (typeof props[name] === "string") props[name] = withBase(props[name]);
    }
  }
  nextHook?.(vnode);
};
