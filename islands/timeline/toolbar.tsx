import type { VNode } from "preact";
import { Icon, type IconName } from "../../components/icons.tsx";
import { formatCount } from "../../model/text/format.ts";
import { runShortcut } from "../input/shortcuts.ts";
import { useTypedText } from "../input/typed_text.ts";
import { KeyHelp } from "./key_help.tsx";
import { type Filter, KINDS } from "./rows.ts";
import type { Timeline } from "./use_timeline.ts";

interface ToolProps {
  icon: IconName;
  label: string;
  shortcut?: string;
  onClick: () => void;
}

function Tool({ icon, label, shortcut, onClick }: ToolProps): VNode {
  const title = shortcut ? `${label} (${shortcut})` : label;
  return (
    <button type="button" class="button quiet square" aria-label={label} {...{ title, onClick }}>
      <Icon name={icon} />
    </button>
  );
}

export function Toolbar({ timeline }: { timeline: Timeline }): VNode {
  const { view, matches, errors, filter } = timeline;
  const field = useTypedText(view.text, (text) => filter({ text }));
  const errorNumber = errors.indexOf(timeline.selected) + 1;
  return (
    <div class="toolbar timeline-toolbar needs-script">
      <label class="field">
        <Icon name="filter" />
        <input
          ref={field}
          id="span-filter"
          type="search"
          defaultValue={view.text}
          autocomplete="off"
          aria-label="Filter spans"
          placeholder="Filter spans"
          onKeyDown={(event) =>
            runShortcut(event, {
              Enter: () => timeline.goToMatch(event.shiftKey),
              ArrowDown: () => document.querySelector<HTMLElement>(".span-tree")!.focus(),
            })}
        />
        <span class="number" role="status">
          {matches && `${formatCount(matches.size)} of ${formatCount(timeline.tree.rows.length)}`}
        </span>
      </label>
      <select
        class="input"
        aria-label="Kind of span"
        value={view.kind}
        onChange={({ currentTarget }) => filter({ kind: currentTarget.value as Filter["kind"] })}
      >
        {Object.entries(KINDS).map(([kind, name]) => <option key={kind} value={kind}>{name}
        </option>)}
      </select>
      {errors.length > 0 && (
        <button
          type="button"
          class="button danger"
          title="Next error (E)"
          onClick={({ shiftKey }) => timeline.goToError(shiftKey)}
        >
          <Icon name="failed" />
          Next error
          <span class="faint number">
            {errorNumber > 0 && `${formatCount(errorNumber)}/`}
            {formatCount(errors.length)}
          </span>
        </button>
      )}
      <span class="timeline-tools">
        <Tool icon="fold" label="Fold all" onClick={() => timeline.foldEverything(true)} />
        <Tool icon="unfold" label="Unfold all" onClick={() => timeline.foldEverything(false)} />
        <Tool icon="minus" label="Zoom out" shortcut="-" onClick={() => timeline.zoomBy(2)} />
        <Tool icon="plus" label="Zoom in" shortcut="+" onClick={() => timeline.zoomBy(0.5)} />
        <Tool icon="fit" label="Reset zoom" shortcut="0" onClick={() => timeline.zoomTo(null)} />
        <KeyHelp />
      </span>
    </div>
  );
}
