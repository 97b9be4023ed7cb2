import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Icon } from "../components/icons.tsx";
import { withBase, withoutBase } from "../model/views/site.ts";

/** A link to a file, which is followed at once if the page's address ends in `#download`. */
export default function DownloadAtOnce({ href, label }: { href: string; label: string }): VNode {
  const link = useRef<HTMLAnchorElement>(null);
  useEffect(() => {
    if (location.hash !== "#download") return;
    // Going back to the page or reloading it must not save the file again.
    history.replaceState(
      history.state,
      "",
      withBase(withoutBase(location.pathname)) + location.search,
    );
    link.current!.click();
  }, []);
  return (
    <a class="button primary" href={href} download ref={link}>
      <Icon name="download" />
      {label}
    </a>
  );
}
