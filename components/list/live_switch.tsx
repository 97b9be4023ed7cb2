import type { VNode } from "preact";
import { isReconnecting } from "../browser/mod.ts";

interface LiveSwitchProps {
  live: boolean;
  /** There is no whole list to follow, because the search failed or was stopped. */
  disabled: boolean;
  onChange(live: boolean): void;
}

export function LiveSwitch({ live, disabled, onChange }: LiveSwitchProps): VNode {
  const isOn = live && !disabled;
  const isLost = isOn && isReconnecting.value;
  return (
    <button
      type="button"
      class="button live-switch needs-script"
      role="switch"
      aria-checked={isOn}
      disabled={disabled}
      data-status={isLost ? "paused" : "completed"}
      title={isOn ? "Stop adding new traces" : "Add new traces as they arrive"}
      onClick={() => onChange(!live)}
    >
      {isLost ? "Reconnecting" : "Live"}
    </button>
  );
}
