import { options, type VNode } from "preact";
import "../components/page/base_path.ts";
import { isOutside, linkTo, urlIn } from "./address.ts";

/**
 * Takes the address from every link, and hides every form, that leads to no page in the file. So a
 * control that needs the server is gone without knowing of shared files: static/share.css hides such
 * a link if it is a button, and else leaves its words.
 */
export function removeDeadEnds(hasPage: (url: URL) => boolean): void {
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
