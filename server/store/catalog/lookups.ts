// Finds traces by their thread, their session, their graph and the start of their id.
import { LIMITS } from "../../../model/text/compact.ts";
import { isQuestion, relate } from "../../../model/trace/labels.ts";
import { storedId } from "../../../model/trace/outline.ts";
import type { Relation } from "../../../model/trace/summary.ts";
import { toHex } from "../kv/keys.ts";
import type { Catalog } from "./catalog.ts";
import { comparePositions, lookupKeys, type Position, type StoredTrace } from "./row.ts";
import { select } from "./scan.ts";

type Test = (row: StoredTrace) => boolean;

/** The rows with a lookup key that pass a test, newest first. */
export function lookUp(
  catalog: Catalog,
  key: number,
  test: Test,
  after?: Position,
): AsyncGenerator<StoredTrace> {
  return select(catalog, { key, test, after, readsTexts: true });
}

async function first(rows: AsyncGenerator<StoredTrace>): Promise<StoredTrace | undefined> {
  for await (const row of rows) return row;
}

/** Oldest first. */
export async function findThread(catalog: Catalog, name: string): Promise<StoredTrace[]> {
  const thread = storedId(name);
  const rows = lookUp(catalog, lookupKeys.thread(thread), (row) => row.thread === thread);
  return (await Array.fromAsync(rows)).reverse();
}

/** Oldest first. As a rule a session is a thread, but a graph inside it has a thread of its own. */
export async function findSession(catalog: Catalog, name: string): Promise<StoredTrace[]> {
  const thread = await findThread(catalog, name);
  if (thread.length > 0) return thread;
  const session = storedId(name);
  const rows = lookUp(catalog, lookupKeys.session(name), (row) => row.sessions[0] === session);
  return (await Array.fromAsync(rows)).reverse();
}

/** The traces that have spans of a session, and any whose name starts the same. Newest first. */
export function tracesOfSession(catalog: Catalog, name: string): AsyncGenerator<StoredTrace> {
  const key = lookupKeys.session(name);
  return lookUp(
    catalog,
    key,
    ({ sessions }) => sessions.some((own) => lookupKeys.session(own) === key),
  );
}

/** Whether any trace may have spans of a session. */
export async function isSessionInUse(catalog: Catalog, name: string): Promise<boolean> {
  const hasMany: Test = ({ sessions }) => sessions.length === LIMITS.sessions;
  return await first(tracesOfSession(catalog, name)) !== undefined ||
    await first(lookUp(catalog, lookupKeys.manySessions, hasMany)) !== undefined;
}

/** The latest trace that has the diagram of a graph. */
export function findDiagramTrace(
  catalog: Catalog,
  graph: string,
): Promise<StoredTrace | undefined> {
  return first(lookUp(catalog, lookupKeys.diagram(graph), (row) => row.diagrams.includes(graph)));
}

/**
 * How a run relates to its thread. It reads only the previous turn and the run that it may replace,
 * however long the thread is.
 */
export async function findRelation(
  catalog: Catalog,
  run: StoredTrace,
): Promise<Relation | undefined> {
  const { thread, anchor, branch } = run;
  if (thread === null || !isQuestion(run)) return undefined;
  const key = lookupKeys.thread(thread);
  if (!catalog.isMarked(key)) return undefined;
  const isTurn: Test = (row) => row.turn !== null && row.thread === thread;
  const isAlternative: Test = (row) =>
    isTurn(row) && row.anchor === anchor && row.branch !== branch && isQuestion(row);
  const previous = await first(lookUp(catalog, key, isTurn, run));
  const alternative = anchor === null
    ? undefined
    : await first(lookUp(catalog, lookupKeys.anchor(thread, anchor), isAlternative, run));
  const earlier = alternative && alternative.traceId !== previous?.traceId
    ? [alternative, previous!]
    : previous
    ? [previous]
    : [];
  return relate([...earlier, run].sort((a, b) => comparePositions(b, a)), Date.now()).get(
    run.traceId,
  );
}

/** For each start of an id, the ids that have it, up to a limit. All are looked for in one pass. */
export async function findByPrefixes(
  catalog: Catalog,
  prefixes: readonly string[],
  limit: number,
): Promise<string[][]> {
  const found = new Map(prefixes.map((prefix) => [prefix, [] as string[]]));
  const byLength = Map.groupBy(
    found.keys().filter((prefix) => /^[\da-f]{1,32}$/.test(prefix)),
    ({ length }) => length,
  );
  // Most ids are ruled out by their first two bytes.
  const isLikely = new Uint8Array(1 << 16);
  for (const prefix of byLength.values().flatMap((some) => some)) {
    const [from, to] = ["0", "f"].map((digit) => parseInt(prefix.padEnd(4, digit).slice(0, 4), 16));
    isLikely.fill(1, from, to + 1);
  }
  let unfilled = found.size;
  await catalog.visitIds((ids) => {
    for (let at = 0; at < ids.length && unfilled > 0; at += 16) {
      if (!isLikely[ids[at] << 8 | ids[at + 1]]) continue;
      const traceId = toHex(ids.subarray(at, at + 16));
      for (const length of byLength.keys()) {
        const matches = found.get(traceId.slice(0, length));
        if (matches && matches.length < limit && matches.push(traceId) === limit) unfilled--;
      }
    }
  });
  return prefixes.map((prefix) => found.get(prefix)!.toSorted());
}
