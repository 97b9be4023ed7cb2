import { clip } from "../../model/text/format.ts";
import { type Context, HttpError } from "../http/route.ts";
import type { Asked } from "./count.ts";

/** The search and the period that a request names. */
export function askedBy({ req, url: { searchParams } }: Context): Asked {
  return { q: searchParams.get("q") ?? "", period: searchParams.get("period"), signal: req.signal };
}

/**
 * Like {@link askedBy}, for the API. Dropped in silence, a misspelt parameter would give the
 * figures of other runs than were meant.
 *
 * @throws {HttpError} 400 for a parameter that is neither of those nor among `others`.
 */
export function askedOnly(ctx: Context, others: readonly string[] = []): Asked {
  const names = ["q", "period", ...others];
  const unknown = ctx.url.searchParams.keys().find((name) => !names.includes(name));
  if (unknown === undefined) return askedBy(ctx);
  throw new HttpError(400, `There is no parameter "${clip(unknown)}". Use ${names.join(", ")}.`);
}
