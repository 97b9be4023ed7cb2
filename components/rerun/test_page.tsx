import type { VNode } from "preact";
import DownloadAtOnce from "../../islands/download_at_once.tsx";
import { type Runner, RUNNERS, type TestFacts, testSource } from "../../model/rerun/test_source.ts";
import { counted } from "../../model/text/format.ts";
import { threadAddress } from "../../model/views/addresses.ts";
import { Icon } from "../icons.tsx";
import { Listing } from "./listing.tsx";

const RUN_TOOL = 'runTools: ["its_name"]';

interface TestPageProps extends TestFacts {
  selected: { trace: string } | { thread: string };
  runs: number;
  modelCalls: number;
  flaw: string | null;
  runner: Runner;
}

export function TestPage(
  { selected, runs, modelCalls, flaw, runner, ...facts }: TestPageProps,
): VNode {
  const query = new URLSearchParams(selected);
  const isThread = "thread" in selected;
  return (
    <main id="main" class="page rerun-page">
      <header>
        <h1>Save as test</h1>
        <p class="muted">
          <a href={isThread ? threadAddress(selected.thread) : `/traces/${selected.trace}`}>
            {isThread ? `Thread ${selected.thread}` : facts.title}
          </a>
          {" · "}
          {isThread && `${counted(runs, "run")} · `}
          {counted(modelCalls, "model call")}
        </p>
      </header>
      {flaw
        ? (
          <div class="callout" data-status="failed" role="alert">
            <Icon name="failed" />
            <p>
              <strong>This recording cannot be run again:</strong> {flaw}.
            </p>
          </div>
        )
        : (
          <>
            <h2>1. Keep the recording with your tests</h2>
            <div class="actions">
              <DownloadAtOnce href={`/api/v1/export?${query}`} label="Download" />
              <code>{facts.fileName}</code>
            </div>
            <p class="muted">
              It holds the prompts and results as they were recorded. Read it before you commit it.
            </p>
            <h2>2. Run your code against it</h2>
            <Listing id="test" name="the test" text={testSource(runner, facts)}>
              <nav class="tabs" aria-label="Test runners">
                {Object.entries(RUNNERS).map(([name, title]) => (
                  <a
                    key={name}
                    href={`/test?${query}&runner=${name}`}
                    aria-current={name === runner ? "page" : undefined}
                  >
                    {title}
                  </a>
                ))}
              </nav>
            </Listing>
            <p class="muted">
              {runner === "command"
                ? "No model is paid. The program's tools run for real with --run-tools, and without it the run stops before the first."
                : "No model is paid and no tool runs: the test stops before a tool that has no tool span, unless you add runTools."}
              {" "}
              The test fails with a diff at the first call that differs from the recording.
            </p>
            <h2>3. Try a fix</h2>
            <p class="muted">
              Change the code, and add{" "}
              <code>
                {runner === "command"
                  ? "--live-from divergence --save"
                  : '{ liveFrom: "divergence", save: true }'}
              </code>{" "}
              for one run. The real model takes over where the code first differs, and the new run
              becomes the recording.
            </p>
            {runner !== "command" && facts.hasTools && (
              <p class="muted">
                If the fix is inside a tool, also add{" "}
                <code>{RUN_TOOL}</code>, and keep it in the test. Otherwise the recording answers
                for that tool, and the fix never runs.
              </p>
            )}
          </>
        )}
    </main>
  );
}
