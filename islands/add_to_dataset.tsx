import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { requestOk } from "../components/browser/request.ts";
import { Icon } from "../components/icons.tsx";
import { DatasetError, newCases, type TracedCase } from "../model/datasets/case.ts";
import { readJsonLines, withJsonLines } from "../model/datasets/json_lines.ts";
import type { FoundCases } from "../model/datasets/trace_case.ts";
import { addedText } from "../model/datasets/wording.ts";
import { counted, shortId } from "../model/text/format.ts";
import { parseJson } from "../model/text/json.ts";

export interface CasePreview {
  traceId: string;
  input: string;
  /** Null if it is too long to edit here. */
  expected: string | null;
}

/** Only Chromium lets a page write to a file that the user picks. */
const browser = globalThis as {
  showOpenFilePicker?(options: object): Promise<FileSystemFileHandle[]>;
};
const JSON_LINES = {
  description: "JSON Lines",
  accept: { "application/jsonl": [".jsonl", ".ndjson"] },
};

/** Shows the cases that some traces make, and saves them with the expected values as edited. */
export default function AddToDataset(
  { query, previews }: { query: string; previews: CasePreview[] },
): VNode {
  const edits = useRef(new Map<string, string>());
  const [canPick, setCanPick] = useState(false);
  const [status, setStatus] = useState({ text: "", isError: false, isBusy: false });
  useEffect(() => setCanPick(browser.showOpenFilePicker !== undefined), []);

  async function readCases(): Promise<TracedCase[]> {
    const response = await requestOk(`/api/v1/cases?${query}`);
    const { cases } = parseJson(await response.text()) as FoundCases;
    return cases.map((item) =>
      edits.current.has(item.traceId)
        ? { ...item, expected: edits.current.get(item.traceId) || undefined }
        : item
    );
  }

  async function addToFile(): Promise<string> {
    const [handle] = await browser.showOpenFilePicker!({ id: "dataset", types: [JSON_LINES] });
    // This comes first, because the browser asks for write permission only shortly after a click.
    const writer = await handle.createWritable();
    try {
      const cases = await readCases();
      const bytes = await (await handle.getFile()).arrayBuffer();
      const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
      const added = newCases(readJsonLines(text), cases);
      await writer.write(withJsonLines(text, added));
      await writer.close();
      return addedText(handle.name, added, cases.length);
    } catch (error) {
      await writer.abort();
      if (!(error instanceof DatasetError || error instanceof TypeError)) throw error;
      const cause = error instanceof DatasetError ? error.message : "it is not UTF-8";
      throw new Error(`Cannot add to ${handle.name}: ${cause}.`);
    }
  }

  async function download(): Promise<string> {
    const cases = newCases([], await readCases());
    const href = URL.createObjectURL(new Blob([withJsonLines("", cases)]));
    Object.assign(document.createElement("a"), { href, download: "cases.jsonl" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    return `Saved ${counted(cases.length, "case")} as cases.jsonl.`;
  }

  async function act(action: () => Promise<string>): Promise<void> {
    if (status.isBusy) return;
    setStatus({ text: "Working…", isError: false, isBusy: true });
    try {
      setStatus({ text: await action(), isError: false, isBusy: false });
    } catch (error) {
      const { name, message } = error as Error;
      setStatus({ text: name === "AbortError" ? "" : message, isError: true, isBusy: false });
    }
  }

  return (
    <div class="dataset-cases">
      <div class="actions needs-script">
        {canPick && (
          <button type="button" class="button primary" onClick={() => act(addToFile)}>
            <Icon name="dataset" />Add to a file…
          </button>
        )}
        <button
          type="button"
          class={canPick ? "button" : "button primary"}
          onClick={() => act(download)}
        >
          <Icon name="download" />Download
        </button>
        <span role="status" class={status.isError ? "dataset-error" : "muted"}>{status.text}</span>
      </div>
      <ol class="panel">
        {previews.map(({ traceId, input, expected }) => (
          <li key={traceId}>
            <div>
              <span class="faint">
                Input of <a class="link mono" href={`/traces/${traceId}`}>{shortId(traceId)}</a>
              </span>
              <p dir="auto">{input}</p>
            </div>
            {expected === null ? <p class="faint">The answer is too long to edit here.</p> : (
              <label>
                <span class="faint">Expected</span>
                <textarea
                  class="input"
                  dir="auto"
                  placeholder="No answer. Write the right one."
                  defaultValue={expected}
                  onInput={({ currentTarget }) => edits.current.set(traceId, currentTarget.value)}
                />
              </label>
            )}
          </li>
        ))}
      </ol>
    </div>
  );
}
