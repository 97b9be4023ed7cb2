import type { VNode } from "preact";
import { Icon } from "../../components/icons.tsx";

const KEYS: [action: string, ...keys: string[]][] = [
  ["Next or previous span", "J", "K"],
  ["Move, fold and unfold in the tree", "↑", "↓", "←", "→"],
  ["Open the span's page", "Enter"],
  ["Next or previous error", "E", "Shift E"],
  ["Filter", "F"],
  ["Spans, or time and cost", "T"],
  ["Zoom to the span", "Z"],
  ["Zoom in, out or back", "+", "-", "0"],
  ["Move earlier or later", "[", "]"],
];

export function KeyHelp(): VNode {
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
      <div id="key-help" class="key-help panel" popover="auto">
        <h2>Keyboard shortcuts</h2>
        <dl>
          {KEYS.map(([action, ...keys]) => (
            <div key={action}>
              <dt>{action}</dt>
              <dd>{keys.map((key) => <kbd key={key}>{key}</kbd>)}</dd>
            </div>
          ))}
        </dl>
        <p class="faint">Drag across the time axis, or hold Ctrl and scroll, to zoom.</p>
      </div>
    </>
  );
}
