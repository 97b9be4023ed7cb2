import { type Context, HttpError } from "../http/route.ts";
import type { StoredTrace } from "../store/store.ts";

export function requiredParam(url: URL, name: string): string {
  const value = url.searchParams.get(name);
  if (!value) throw new HttpError(400, `The address needs ?${name}=.`);
  return value;
}

/** A session's traces, oldest first. NOOA's importer takes any 200 to mean that it has some. */
export async function sessionTraces({ state }: Context, session: string): Promise<StoredTrace[]> {
  const records = await state.store.getSession(session);
  if (records.length === 0) throw new HttpError(404, `There is no session ${session}.`);
  return records;
}

export function countSpans(records: readonly StoredTrace[]): number {
  return records.reduce((sum, { spanCount }) => sum + spanCount, 0);
}
