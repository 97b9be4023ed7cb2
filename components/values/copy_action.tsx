import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "../icons.tsx";

interface CopyActionProps {
  label: string;
  /** This is called only on the click, because a large value takes time to serialise. */
  text: () => string;
  tabIndex?: number;
  children?: ComponentChildren;
}

export function CopyAction({ label, text, tabIndex, children }: CopyActionProps): JSX.Element {
  const [outcome, setOutcome] = useState<"check" | "warning">();
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text());
      setOutcome("check");
    } catch {
      setOutcome("warning");
    }
    setTimeout(() => setOutcome(undefined), 1500);
  }
  return (
    <button
      type="button"
      class="value-action needs-script"
      aria-label={label}
      title={outcome === "warning"
        ? "The browser allows copying only on HTTPS or localhost"
        : label}
      tabIndex={tabIndex}
      onClick={copy}
    >
      {outcome ? <Icon name={outcome} /> : children ?? <Icon name="copy" />}
    </button>
  );
}
