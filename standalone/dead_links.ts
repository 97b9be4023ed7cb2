import { options, type VNode } from "preact";
import "../components/page/base_path.ts";
import { isOutside, linkTo, urlIn } from "./address.ts";

/**
 * Removes the address of every link, and hides every form, that leads to a page that is not in the
 * file. So components need not know about shared files. static/share.css hides such a link if it is
 * a button, and otherwise leaves its text.
 */
export function removeDeadLinks(hasPage: (url: URL) => boolean): void {
  const isDead = (address: unknown): boolean =>
    typeof address === "string" && !isOutside(address) && !hasPage(urlIn(linkTo(address)));
  const nextHook = options.vnode;
  options.vnode = (vnode: VNode): void => {
    const props = vnode.props as Record<string, unknown>;
    if (vnode.type === "a" && isDead(props.href)) delete props.href;
    if (vnode.type === "form" && isDead(props.action)) props.style = "display:none";
    nextHook?.(vnode);
  };
}
