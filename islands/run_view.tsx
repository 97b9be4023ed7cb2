import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Selection } from "../model/views/graph_addresses.ts";
import { Controls } from "../components/graph/controls.tsx";
import type { StepDetail } from "../components/graph/replay_data.ts";
import { type Caller, RunTitle } from "../components/graph/run_title.tsx";
import { StepList } from "../components/graph/step_list.tsx";
import { StepPanel } from "../components/graph/step_panel.tsx";
import { TraceHeading } from "../components/trace/heading.tsx";
import { Diagram } from "../components/diagram/diagram.tsx";
import { type InitialRun, useLiveRun } from "../components/graph/use_live_run.ts";
import { useReplay } from "../components/graph/use_replay.ts";
import { useStepDetail } from "../components/graph/use_step_detail.ts";

export interface RunViewProps extends InitialRun {
  selection: Selection;
  /** Of the selected step, unless it is large. */
  detail?: StepDetail;
  caller?: Caller;
}

/** A run on its graph: the diagram, the steps and the selected step. */
export default function RunView(props: RunViewProps): JSX.Element {
  const { place, caller } = props;
  const { heading, run, following, presence } = useLiveRun(props);
  const replay = useReplay(place, run, props.selection);
  const { detail, error, retry } = useStepDetail(place, run, replay.index, props.detail);
  // The last step stays, dimmed, until the next has arrived.
  const shown = useMemo(
    () => error ? -1 : run.steps.findIndex(({ spanId }) => spanId === detail?.spanId),
    [run, detail, error],
  );
  // Mermaid blocks the page for a while, so the diagram waits until a large first step has loaded.
  const awaitsStep = props.outline.steps.length > 0 && !detail && !error;

  return (
    <>
      <TraceHeading {...heading} tab="graph" presence={presence} />
      <div class="run" data-playing={replay.playing || undefined}>
        <section class="run-canvas" aria-label="Diagram">
          <RunTitle run={run} caller={caller} following={following} />
          <Diagram run={run} index={replay.index} onSelect={replay.goTo} waits={awaitsStep} />
          <Controls place={place} count={run.steps.length} replay={replay} />
        </section>
        <StepList place={place} run={run} replay={replay} />
        <StepPanel
          place={place}
          run={run}
          replay={replay}
          index={shown < 0 ? replay.index : shown}
          detail={shown < 0 ? undefined : detail}
          error={error}
          retry={retry}
        />
      </div>
    </>
  );
}
