import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Value as Recorded } from "../../model/reading/mod.ts";
import { type Change, type Diff, diffJson } from "../../model/diff/diff.ts";
import { counted, formatCount } from "../../model/text/format.ts";
import { isRecord, parseJson } from "../../model/text/json.ts";
import { Icon } from "../icons.tsx";
import { DiffView } from "../values/diff_view.tsx";
import { Value } from "../values/value.tsx";
import {
  graphAddress,
  type RunPlace,
  type View,
  VIEWS,
} from "../../model/views/graph_addresses.ts";
import { inPage } from "../browser/mod.ts";
import type { Replay } from "./replay.ts";
import type { StepDetail } from "./replay_data.ts";

const NAMES: Record<View, string> = {
  changes: "What changed",
  update: "Update",
  state_before: "State before",
  state_after: "State after",
};
const CALL_NAMES = { ...NAMES, update: "Output", state_before: "Input" };

interface StepViewsProps {
  place: RunPlace;
  replay: Replay;
  index: number;
  detail: StepDetail;
  /** How many other steps ran beside it. */
  peers: number;
  /** The step is itself a call or an agent, so its values are an input and an output. */
  isCall: boolean;
}

/** What changed, the update and the states, as far as the step has them. */
export function StepViews(
  { place, replay, index, detail, peers, isCall }: StepViewsProps,
): JSX.Element {
  const { update, before, shared = before, after, noChanges } = detail.values;
  // A live run sends the step repeatedly. The diff depends only on the texts, so that expanded rows
  // stay expanded.
  const diff = useMemo(() => noChanges ? null : diffOf(shared, after), [
    shared?.text,
    after?.text,
    noChanges?.reason,
  ]);
  const remark = useMemo(() => remarkOn(diff && update), [diff, update?.text]);
  const contents = { changes: diff, update, state_before: before, state_after: after };
  const views = VIEWS.filter((view) => contents[view]);
  const view = views.find((view) => view === replay.view) ?? views.at(0);
  const names = isCall ? CALL_NAMES : NAMES;
  if (!view) return <p class="diff-empty">No values were recorded for this step.</p>;

  return (
    <div class="step-views">
      <nav class="tabs" aria-label="Values of the step">
        {views.map((name) => (
          <a
            key={name}
            href={graphAddress(place, { step: index + 1, view: name })}
            aria-current={name === view || undefined}
            onClick={inPage(() => replay.show(name))}
          >
            {names[name]}
            {name === "changes" && (
              <span class="tab-count" aria-hidden="true">{countOf(diff!)}</span>
            )}
          </a>
        ))}
      </nav>
      {noChanges && (
        <p class="value-note">
          <Icon name="info" />
          {noChanges.text}
        </p>
      )}
      {peers > 0 && noChanges?.reason !== "unapplied" &&
        (view === "changes" || view === "state_after") && (
        <p class="value-note">
          <Icon name="branch" />
          Includes the work of {counted(peers, "other step")} that ran in parallel.
        </p>
      )}
      {view === "changes"
        ? <DiffView diff={diff!} remark={remark} />
        : <Value key={view} label={names[view]} {...contents[view]!} />}
      {before && after && !diff && !noChanges && (
        <p class="value-note">
          <Icon name="info" />
          The states cannot be compared, because the sender cut one off.
        </p>
      )}
    </div>
  );
}

/** Between shortened states there may be more changes than were found. */
function countOf({ changes: { length }, partial }: Diff): string {
  return !partial ? formatCount(length) : length > 0 ? `${formatCount(length)}+` : "?";
}

function diffOf(before: Recorded | null, after: Recorded | null): Diff | null {
  if (!before || !after) return null;
  const [old, next] = [before, after].map(({ text, shortened }) => {
    const json = parseJson(text);
    return json !== undefined || shortened ? json : text;
  });
  if (old === undefined || next === undefined) return null;
  return diffJson(old, next, {
    beforeShortened: before.shortened,
    afterShortened: after.shortened,
  });
}

/**
 * Marks a changed field that is not in the step's update, because a parallel step or a Send's
 * payload wrote it.
 */
function remarkOn(update: Recorded | null): (change: Change) => string | undefined {
  const json = update && !update.shortened ? parseJson(update.text) : undefined;
  const fields = isRecord(json) && "goto" in json ? json.update ?? {} : json;
  return ({ path: [field] }) =>
    isRecord(fields) && typeof field === "string" && !Object.hasOwn(fields, field)
      ? "not in this step's update"
      : undefined;
}
