import { clip } from "../../model/text/format.ts";
import { type Context, HttpError } from "../http/route.ts";
import type { StatsRequest } from "./count.ts";

/** The search and the period that a request names. */
export function statsRequestOf({ req, url: { searchParams } }: Context): StatsRequest {
  return { q: searchParams.get("q") ?? "", period: searchParams.get("period"), signal: req.signal };
}

/**
 * Like {@link statsRequestOf}, but refuses unknown parameters. If the API ignored a misspelt one,
 * it would give the figures of other runs than were meant.
 *
 * @throws {HttpError} 400 for a parameter that is neither of those nor among `others`.
 */
export function strictStatsRequestOf(ctx: Context, others: readonly string[] = []): StatsRequest {
  const names = ["q", "period", ...others];
  const unknown = ctx.url.searchParams.keys().find((name) => !names.includes(name));
  if (unknown === undefined) return statsRequestOf(ctx);
  throw new HttpError(400, `There is no parameter "${clip(unknown)}". Use ${names.join(", ")}.`);
}
