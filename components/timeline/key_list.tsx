import type { VNode } from "preact";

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

export default function KeyList(): VNode {
  return (
    <>
      <dl>
        {KEYS.map(([action, ...keys]) => (
          <div key={action}>
            <dt>{action}</dt>
            <dd>{keys.map((key) => <kbd key={key}>{key}</kbd>)}</dd>
          </div>
        ))}
      </dl>
      <p class="faint">Drag across the time axis, or hold Ctrl and scroll, to zoom.</p>
    </>
  );
}
