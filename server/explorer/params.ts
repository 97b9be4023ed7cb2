import { type ArgumentForm, ARGUMENTS, type Arguments } from "../../model/explorer/questions.ts";
import { clip } from "../../model/text/format.ts";
import { stringifyJson } from "../../model/text/json.ts";
import { integerParam } from "../http/params.ts";
import { HttpError } from "../http/route.ts";

/** The arguments of a question, from the query string. */
export function argumentsParam(url: URL): Arguments {
  const given = Object.entries<ArgumentForm>(ARGUMENTS).flatMap(([name, form]): unknown[][] => {
    const text = url.searchParams.get(name);
    if (!text) return [];
    if (form.type !== "number") return [[name, form.type === "flag" ? text === "true" : text]];
    const { min, max = Number.MAX_SAFE_INTEGER } = form;
    return [[name, integerParam(url, name, { fallback: min, min, max })]];
  });
  return Object.fromEntries(given);
}

/**
 * Refuses a misspelt argument. If it were ignored, the answer would be about the newest run or
 * about all runs.
 */
export function refuseUnknownArguments({ searchParams: query }: URL): void {
  const names = Object.keys(ARGUMENTS);
  const unknown = query.keys().find((name) => !names.includes(name));
  if (unknown === undefined) return;
  throw new HttpError(400, `There is no argument "${clip(unknown)}". Use ${names.join(", ")}.`);
}

/** Compared values may hold integers that `Response.json` cannot write. */
export function exactJson(value: unknown): Response {
  return new Response(stringifyJson(value), { headers: { "content-type": "application/json" } });
}
