import type { Listing } from "../search/listing.ts";
import { filterTerm } from "../search/query.ts";

export interface CommonError {
  /** With `*` for the numbers and ids in which its runs differ. */
  message: string;
  runs: number;
  /** The search term for these runs. */
  term: string;
  /** Where it happened last. */
  traceId: string;
  spanId: string;
}

/** Ids, and numbers other than HTTP's error codes, which tell one error from another. */
const VARYING = /(?<![\w-])(?![45]\d\d(?![\w-]|\.\d))[\w-]*\d[\w-]*(?:\.\d\w*)*/g;

/** What errors of one kind have in common: the message, with `*` for its numbers and ids. */
export function errorPattern(error: string): string {
  return error.replace(VARYING, "*");
}

/** The errors of runs given newest first, the commonest first. */
export function commonErrors(runs: readonly Listing[], limit: number): CommonError[] {
  const byMessage = Map.groupBy(runs.filter(({ error }) => error !== null), ({ error }) => error!);
  const kinds = Map.groupBy(byMessage.values(), ([{ error }]) => errorPattern(error!));
  return Array.from(kinds, ([pattern, messages]) => ({
    pattern,
    messages,
    runs: messages.reduce((sum, { length }) => sum + length, 0),
  })).sort((a, b) => b.runs - a.runs).slice(0, limit).map(({ pattern, messages, runs }) => {
    const { error, record: { traceId, facts } } = messages[0][0];
    const isAlike = messages.length === 1;
    return {
      message: isAlike ? error! : pattern,
      runs,
      term: filterTerm("error", isAlike ? `=${error}` : pattern.replace(/^=+/, "*")),
      traceId,
      spanId: facts.error!.spanId,
    };
  });
}
