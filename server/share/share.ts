import pLimit from "p-limit";
import type { SharedFile } from "../../model/share/contents.ts";
import {
  readShareRequest,
  SHARE_LIMITS,
  ShareError,
  type ShareRequest,
} from "../../model/share/request.ts";
import { counted, formatCount, shortId } from "../../model/text/format.ts";
import { type Assets, HttpError } from "../http/route.ts";
import { selectTraces } from "../select_traces.ts";
import type { Store, StoredTrace } from "../store/store.ts";
import { shellOf } from "./document.ts";
import { FileData, tooLarge } from "./file_data.ts";

/** A file is made in memory, so only a few are made at once. */
const limitShares = pLimit(2);

/**
 * A trace, a thread or a comparison as one HTML file that has the viewer in it.
 *
 * @param sent A {@link ShareRequest}, which is checked here.
 * @throws {HttpError} 400 or 404.
 * @example
 * const { name, html } = await share({ store, assets }, { traces: ["4bf92f35"], masks: ["Ann"] });
 */
export async function share(
  { store, assets }: { store: Store; assets: Assets },
  sent: unknown,
  signal?: AbortSignal,
): Promise<SharedFile> {
  try {
    const request = readShareRequest(sent);
    const records = await recordsOf(store, request);
    const subject = request.thread !== undefined
      ? "thread"
      : records.length > 1
      ? "comparison"
      : "trace";
    return await limitShares(async () => {
      const data = new FileData(store, request, signal);
      for (const record of records) await data.add(record);
      const html = (await shellOf(assets)).around(await data.pack(subject));
      const named = subject === "thread" ? records.slice(0, 1) : records;
      const name = `${subject}-${named.map(({ traceId }) => shortId(traceId)).join("-")}.html`;
      return { name, html, contents: data.contents(html.length) };
    });
  } catch (error) {
    throw error instanceof ShareError ? new HttpError(400, error.message) : error;
  }
}

async function recordsOf(store: Store, { traces, thread }: ShareRequest): Promise<StoredTrace[]> {
  const query = thread === undefined ? traces.map((id) => ["trace", id]) : [["thread", thread]];
  const selection = await selectTraces(store, new URLSearchParams(query));
  const records = await Array.fromAsync(selection.records);
  const spans = records.reduce((sum, { spanCount }) => sum + spanCount, 0);
  const counts = [[records.length, SHARE_LIMITS.runs, "run"], [spans, SHARE_LIMITS.spans, "span"]];
  for (const [count, limit, noun] of counts as [number, number, string][]) {
    if (count > limit) throw tooLarge(`${counted(count, noun)}, of at most ${formatCount(limit)}`);
  }
  return records;
}

/** The file to save, or to look at in the browser under its own policy. */
export async function fileResponse(
  { assets }: { assets: Assets },
  { name, html }: SharedFile,
  isPreview: boolean,
): Promise<Response> {
  return new Response(html, {
    headers: {
      "content-type": "text/html; charset=utf-8",
      "content-disposition": `${isPreview ? "inline" : "attachment"}; filename="${name}"`,
      "content-security-policy": `${(await shellOf(assets)).policy}; frame-ancestors 'none'`,
      "cache-control": "no-store",
    },
  });
}
