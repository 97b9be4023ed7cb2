import type { VNode } from "preact";
import AddToDataset, { type CasePreview } from "../islands/add_to_dataset.tsx";
import CopyButton from "../islands/copy_button.tsx";
import { CASE_LIMITS } from "../model/datasets/case.ts";
import { skippedLines } from "../model/datasets/wording.ts";
import { clip, formatCount } from "../model/text/format.ts";
import { textOf } from "../model/text/json.ts";
import { shellWord } from "../model/text/shell_word.ts";
import { findCases } from "../server/datasets/find_cases.ts";
import type { Handlers, PageProps } from "../server/http/route.ts";

const SHOWN_TRACES = 25;
const SHOWN_INPUT = 600, EDITED_ANSWER = 20_000;

interface Data {
  previews: CasePreview[];
  leftOut: string[];
  hasMore: boolean;
}

export const handler: Handlers<Data> = {
  async GET({ req, url, state }) {
    const options = { limit: SHOWN_TRACES, signal: req.signal };
    const { cases, skipped, hasMore } = await findCases(state.store, url.searchParams, options);
    const previews = cases.map(({ traceId, input, expected = "" }) => ({
      traceId,
      input: clip(textOf(input), SHOWN_INPUT),
      expected: textOf(expected).length > EDITED_ANSWER ? null : textOf(expected),
    }));
    state.title = "Add to dataset";
    return { data: { previews, leftOut: skippedLines(skipped), hasMore } };
  },
};

export default function DatasetPage({ data, url }: PageProps<Data>): VNode {
  const { previews, leftOut, hasMore } = data;
  const query = url.searchParams;
  const flags = [...query].flatMap(([name, value]) =>
    name === "trace" ? value : [name === "q" ? "--search" : "--thread", value]
  );
  const command = `nodeartifact dataset add cases.jsonl ${flags.map(shellWord).join(" ")}`;
  return (
    <main id="main" class="dataset-page">
      <h1>Add to dataset</h1>
      <p class="muted">
        A dataset is a file of cases in your repository, which <code>evaluate()</code>{" "}
        runs. Each trace's answer becomes the expected value, so correct any that was wrong.
      </p>
      {leftOut.map((line) => <p key={line} class="faint">{line}</p>)}
      {previews.length === 0 && !hasMore
        ? <p>{leftOut.length > 0 ? "There is no case to add." : "No trace matches."}</p>
        : (
          <>
            <AddToDataset query={String(query)} previews={previews} />
            {hasMore && (
              <p class="muted">
                These are the first {SHOWN_TRACES} traces. Up to {formatCount(CASE_LIMITS.usual)}
                {" "}
                are added.
              </p>
            )}
            <h2>From the command line</h2>
            <div class="dataset-command">
              <code>{command}</code>
              <CopyButton text={command} label="Copy the command" />
            </div>
          </>
        )}
    </main>
  );
}
