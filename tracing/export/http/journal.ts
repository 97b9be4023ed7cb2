import { type Resource, resourceFromAttributes } from "@opentelemetry/resources";
import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { Buffer } from "node:buffer";
import { ATTR } from "../../attributes.ts";
import { RecentMap } from "../../recent_map.ts";
import { inRequests } from "../batch.ts";
import {
  type Defer,
  type Delivery,
  DeliveryError,
  type Exporter,
  isRetryable,
} from "../exporter.ts";
import { copySpan } from "../scrub.ts";
import { bySession } from "../sessions.ts";
import type { Endpoint } from "./endpoint.ts";
import { journalEntry } from "./journal_record.ts";
import { OtlpExporter } from "./otlp.ts";
import { type Answer, expectSuccess, request } from "./request.ts";

const REMEMBERED_BLOCKS = 50_000;
/** NOOA's own server does not report missing blocks, so a block is sent again after this time. */
const BLOCK_MEMORY_MS = 3_600_000;
const PARALLEL_REQUESTS = 4;
/**
 * The session ids that survive in an HTTP header. Other sessions keep their messages in their
 * spans.
 */
const HEADER_SAFE = /^[!-~](?:[ -~]{0,510}[!-~])?$/;

/** Sends each message of a session once, and spans that refer to them, in NOOA's wire format. */
export class JournalExporter implements Exporter {
  readonly name: string;
  readonly allowsParallel = true;
  readonly scores: Exporter;
  readonly #endpoint: Endpoint;
  readonly #otlp: OtlpExporter;
  /** When each block was acknowledged, by hash and session. */
  readonly #sent = new RecentMap<string, number>(REMEMBERED_BLOCKS);
  #hasJournal = true;

  constructor(endpoint: Endpoint, isViewer?: boolean) {
    this.name = endpoint.name;
    this.#endpoint = endpoint;
    this.#otlp = new OtlpExporter(endpoint, "json", isViewer);
    this.scores = this.#otlp.scores;
  }

  async send(spans: ReadableSpan[], delivery: Delivery): Promise<void> {
    try {
      const journaled = await inParallel(
        [...bySession(spans)],
        async ([session, group]) =>
          inSession(await this.#journal(session, group, delivery), session),
      );
      // The viewer reads each resource's session; NOOA's own server takes one session a request.
      await inParallel(
        this.#otlp.isViewer ? [journaled.flat()] : journaled,
        (group) => this.#otlp.send(group, delivery),
      );
    } catch (error) {
      // A receiver that was down may come back with an empty store.
      if (error instanceof DeliveryError && error.kind === "down") this.#sent.clear();
      throw error;
    }
  }

  announce(spans: ReadableSpan[], delivery: Delivery): Promise<boolean> {
    return this.#otlp.announce(spans, delivery);
  }

  viewerAddress(): string | undefined {
    return this.#otlp.viewerAddress();
  }

  sendNow(spans: ReadableSpan[], defer: Defer): void {
    this.#otlp.sendNow(spans, defer);
  }

  /**
   * Sends the spans' messages first, and returns the spans without the messages that were accepted.
   */
  async #journal(session: string, spans: ReadableSpan[], to: Delivery): Promise<ReadableSpan[]> {
    if (!this.#hasJournal || !HEADER_SAFE.test(session)) return spans;
    const entries = spans.map((span) => journalEntry(span, session));
    const calls = entries.filter((entry) => entry !== undefined);
    const blocks = new Map(calls.flatMap(({ blocks }) => [...blocks]));
    const isUnsent = (hash: string): boolean =>
      Date.now() - (this.#sent.get(hash + session) ?? 0) > BLOCK_MEMORY_MS;
    try {
      await this.#sendBlocks(session, [...blocks].filter(([hash]) => isUnsent(hash)), to);
      const answers = await inParallel(calls, ({ call }) => this.#post("calls", session, call, to));
      // The server loses blocks when a trace is deleted or its database is replaced.
      const missing = new Set(answers.flatMap(missingBlocks));
      await this.#sendBlocks(session, [...blocks].filter(([hash]) => missing.has(hash)), to);
    } catch (error) {
      if (!(error instanceof DeliveryError)) throw error;
      const { status } = error;
      if (isRetryable(error)) throw error;
      // The messages travel in their spans instead.
      if (status === 404 || status === 405) this.#hasJournal = false;
      return spans;
    }
    return spans.map((span, i) => entries[i]?.span ?? span);
  }

  async #sendBlocks(session: string, blocks: [string, string][], to: Delivery): Promise<void> {
    const records = blocks.map(([hash, content]) => ({ hash, content }));
    for (const some of inRequests(records, (record) => Buffer.byteLength(JSON.stringify(record)))) {
      await this.#post("blocks", session, some, to);
      for (const { hash } of some) this.#sent.set(hash + session, Date.now());
    }
  }

  async #post(route: string, session: string, body: object, delivery: Delivery): Promise<Answer> {
    const { headers } = this.#endpoint;
    const answer = await request({
      url: this.#endpoint.url(`v1/journal/${route}`),
      headers: { ...headers, "content-type": "application/json", "x-session-id": session },
      body: new TextEncoder().encode(JSON.stringify(body)),
    }, delivery);
    expectSuccess(answer);
    return answer;
  }
}

/** The hashes of the blocks that the server lacks for a call, if it says. */
function missingBlocks({ body }: Answer): unknown[] {
  try {
    return [...JSON.parse(new TextDecoder().decode(body)).missing];
  } catch {
    return [];
  }
}

/** Copies the session to the spans' resource, where NOOA's receivers look for it first. */
function inSession(spans: ReadableSpan[], session: string): ReadableSpan[] {
  const resources = new Map<Resource, Resource>();
  return spans.map((span) => {
    const resource = resources.get(span.resource) ??
      resourceFromAttributes({ ...span.resource.attributes, [ATTR.session]: session });
    resources.set(span.resource, resource);
    return copySpan(span, { resource });
  });
}

/** Maps `items`, a few at a time. */
async function inParallel<T, R>(items: T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let start = 0; start < items.length; start += PARALLEL_REQUESTS) {
    results.push(...await Promise.all(items.slice(start, start + PARALLEL_REQUESTS).map(work)));
  }
  return results;
}
