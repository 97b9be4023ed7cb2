import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "../icons.tsx";
import { onDemand } from "../on_demand.ts";

const keyList = onDemand(() => import("./key_list.tsx"));

export function KeyHelp(): VNode {
  const [wasOpened, setOpened] = useState(false);
  const KeyList = keyList.use(wasOpened);
  return (
    <>
      <button
        type="button"
        class="button quiet square"
        aria-label="Keyboard shortcuts"
        title="Keyboard shortcuts (?)"
        popovertarget="key-help"
      >
        <Icon name="keyboard" />
      </button>
      <div id="key-help" class="key-help panel" popover="auto" onToggle={() => setOpened(true)}>
        <h2>Keyboard shortcuts</h2>
        {KeyList && <KeyList />}
      </div>
    </>
  );
}
