import type { VNode } from "preact";
import { Icon, type IconName } from "../icons.tsx";
import { formatCount } from "../../model/text/format.ts";
import { runShortcut } from "../browser/shortcuts.ts";
import { useTypedText } from "../browser/typed_text.ts";
import { KeyHelp } from "./key_help.tsx";
import { type Filter, KINDS, readDurationFilter } from "./rows.ts";
import { type Sort, SORTS } from "./sorting.ts";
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

function optionsOf(names: Record<string, string>): VNode[] {
  return Object.entries(names).map(([value, name]) => (
    <option key={value} value={value}>{name}</option>
  ));
}

export function Toolbar({ timeline }: { timeline: Timeline }): VNode {
  const { view: { totals, sort, of }, errors } = timeline;
  const errorNumber = errors.indexOf(timeline.selected) + 1;
  return (
    <div class="timeline-toolbar">
      <div class="toolbar">
        <nav class="timeline-views" aria-label="Views of the spans">
          <a {...timeline.linkTo({ totals: false })} aria-current={!totals}>
            Spans
          </a>
          <a {...timeline.linkTo({ totals: true })} aria-current={totals}>
            Time and cost
          </a>
        </nav>
        {of && !totals && (
          <a
            {...timeline.linkTo({ of: "" })}
            class="button group-filter"
            title="Remove this filter"
          >
            <span class="truncate">{of.replace(":", ": ")}</span>
            <Icon name="close" />
          </a>
        )}
        {errors.length > 0 && (
          <button
            type="button"
            class="button danger needs-script"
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

        <span class="timeline-tools needs-script">
          {!totals && sort === "tree" && (
            <>
              <Tool icon="fold" label="Fold all" onClick={() => timeline.foldEverything(true)} />
              <Tool
                icon="unfold"
                label="Unfold all"
                onClick={() => timeline.foldEverything(false)}
              />
            </>
          )}
          {!totals && (
            <>
              <Tool icon="minus" label="Zoom out" shortcut="-" onClick={() => timeline.zoomBy(2)} />
              <Tool icon="plus" label="Zoom in" shortcut="+" onClick={() => timeline.zoomBy(0.5)} />
              <Tool
                icon="fit"
                label="Reset zoom"
                shortcut="0"
                onClick={() => timeline.zoomTo(null)}
              />
            </>
          )}
          <KeyHelp />
        </span>
      </div>
      {!totals && <Filters timeline={timeline} />}
    </div>
  );
}

function Filters({ timeline }: { timeline: Timeline }): VNode {
  const { view, matches, filter } = timeline;
  const field = useTypedText(view.text, (text) => filter({ text }));
  const durationField = useTypedText(view.duration, (duration) => filter({ duration }));
  const isUnread = view.duration.trim() !== "" && !readDurationFilter(view.duration);
  return (
    <div class="toolbar needs-script">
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
        {optionsOf(KINDS)}
      </select>
      <input
        ref={durationField}
        class="input duration-filter"
        defaultValue={view.duration}
        autocomplete="off"
        aria-label="Duration filter"
        aria-invalid={isUnread}
        placeholder="Duration >2s"
      />
      <select
        class="input"
        aria-label="Order"
        value={view.sort}
        onChange={({ currentTarget }) => filter({ sort: currentTarget.value as Sort }, "push")}
      >
        {optionsOf(SORTS)}
      </select>
      {isUnread && (
        <p class="faint" role="status">
          A duration needs a unit: 2s, &lt;500ms or 1s..5s.
        </p>
      )}
    </div>
  );
}
