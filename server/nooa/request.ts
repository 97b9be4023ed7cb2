import { InvalidInputError } from "../../model/journal_input.ts";
import { type Context, HttpError } from "../http/route.ts";
import { withBody } from "../ingest/body.ts";
import { parseJsonText } from "../otlp/json_text.ts";
import type { StoredTrace } from "../store/catalog.ts";
import { findSession } from "../store/journal_sessions.ts";

/**
 * Hands a request's JSON to `use`, within the receiver's limits: under load the request waits.
 *
 * @throws {HttpError} 415 unless it is JSON, which a page of another site cannot send unasked.
 */
export async function withJson<T>(req: Request, use: (value: unknown) => Promise<T>): Promise<T> {
  if (!/^application\/json\s*(?:;|$)/i.test(req.headers.get("content-type") ?? "")) {
    throw new HttpError(415, "Content-Type must be application/json.");
  }
  try {
    return await withBody(req, (body) => use(parseJsonText(body.toString())));
  } catch (error) {
    throw error instanceof InvalidInputError ? new HttpError(400, error.message) : error;
  }
}

export function requiredParam(url: URL, name: string): string {
  const value = url.searchParams.get(name);
  if (!value) throw new HttpError(400, `The address needs ?${name}=.`);
  return value;
}

/** A session's traces, oldest first. NOOA's importer takes any 200 to mean that it has some. */
export async function sessionTraces({ state }: Context, session: string): Promise<StoredTrace[]> {
  const records = await findSession(state.store, session);
  if (records.length === 0) throw new HttpError(404, `There is no session ${session}.`);
  return records;
}

export function countSpans(records: readonly StoredTrace[]): number {
  return records.reduce((sum, { facts }) => sum + facts.spanCount, 0);
}
