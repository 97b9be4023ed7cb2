// This module is imported for its effect, on the server and in the browser: every address that JSX
// gives to an element gains the base path.
import { options, type VNode } from "preact";
import { site, withBase } from "../../model/views/site.ts";

const ADDRESSES = ["href", "src", "action", "formAction"];

// In the browser, the settings come from the attribute that `_app.tsx` wrote.
Object.assign(site, JSON.parse(globalThis.document?.documentElement.dataset.site ?? "{}"));

const nextHook = options.vnode;
options.vnode = (vnode: VNode): void => {
  nextHook?.(vnode);
  // Fresh creates each `<link>` twice, so `_app.tsx` adds the base path to those itself.
  if (typeof vnode.type !== "string" || vnode.type === "link") return;
  const props = vnode.props as Record<string, unknown>;
  for (const name of ADDRESSES) {
    if (typeof props[name] === "string") props[name] = withBase(props[name]);
  }
  // Fresh takes every link to the page's own path for the current one, whatever its query.
  if (props["data-current"] || props["data-ancestor"]) delete props["aria-current"];
};
