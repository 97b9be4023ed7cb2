import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../icons.tsx";
import { Collapsed, ON_SERVER } from "../values/collapsed.ts";

interface FoldProps {
  /** A text, or a whole `<summary>`. */
  title: string | VNode;
  children: ComponentChildren;
}

/** A `<details>` whose content is drawn, and so fetched, only once it is opened. */
export function Fold({ title, children }: FoldProps): VNode {
  const element = useRef<HTMLDetailsElement>(null);
  // Without a script nothing can be added later, so the server sends all of it.
  const [drawn, setDrawn] = useState(ON_SERVER);
  useLayoutEffect(() => setDrawn(element.current!.open), []);
  return (
    <details class="fold" ref={element} onToggle={() => setDrawn(true)}>
      {typeof title !== "string" ? title : (
        <summary class="fold-title">
          <Icon name="right" class="chevron" />
          {title}
        </summary>
      )}
      {drawn && <Collapsed.Provider value={ON_SERVER}>{children}</Collapsed.Provider>}
    </details>
  );
}
