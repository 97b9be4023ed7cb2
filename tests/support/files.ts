import assert from "node:assert/strict";
import type { ImportReport } from "../../model/files/import_report.ts";
import { UPLOAD_HEADERS, uploadPath } from "../../model/files/import_upload.ts";
import { spansToJson } from "../../server/otlp/to_json.ts";
import { listNotes } from "../../server/store/notes/notes.ts";
import type { Store } from "../../server/store/store.ts";
import { allRecords, getTrace } from "./store.ts";

/** The documents as JSON Lines. */
export function lines(...documents: object[]) {
  return documents.map((document) => `${JSON.stringify(document)}\n`).join("");
}

export async function imported(url: string, body: string | Uint8Array): Promise<ImportReport> {
  const init = { method: "POST", headers: UPLOAD_HEADERS, body: body as BodyInit };
  return JSON.parse(await textOf(await fetch(url + uploadPath("file"), init)));
}

export async function exported(url: string, query = "") {
  return await textOf(await fetch(`${url}/api/v1/export?${query}`));
}

async function textOf(response: Response) {
  const text = await response.text();
  assert.equal(response.status, 200, text);
  return text;
}

/** All that a store holds, in an order that does not depend on how it arrived. */
export async function contentsOf(store: Store) {
  return await Promise.all((await allRecords(store)).map(async ({ traceId }) => {
    const { summary, spans } = (await getTrace(store, traceId))!;
    return {
      // A running trace lasts until now.
      summary: summary.status === "running" ? { ...summary, durationMs: null } : summary,
      spans: spans.toSorted((a, b) => a.spanId.localeCompare(b.spanId))
        .map((span) => ({ open: span.open, json: spansToJson([span]) })),
      notes: (await listNotes(store, traceId)).toSorted((a, b) => a.id.localeCompare(b.id)),
    };
  }));
}
