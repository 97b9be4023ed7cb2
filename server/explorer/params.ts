import { type Arguments, MAX_LIMIT } from "../../model/explorer/questions.ts";
import { clip } from "../../model/text/format.ts";
import { stringifyJson } from "../../model/text/json.ts";
import { integerParam } from "../http/params.ts";
import { HttpError } from "../http/route.ts";

const TEXTS = ["query", "cursor", "trace", "span", "part", "a", "b"] as const;
const FLAGS = ["all", "full"] as const;
const NUMBERS = {
  step: { min: 1, max: Number.MAX_SAFE_INTEGER },
  row: { min: 1, max: Number.MAX_SAFE_INTEGER },
  offset: { min: 0, max: Number.MAX_SAFE_INTEGER },
  limit: { min: 1, max: MAX_LIMIT },
};

/** The arguments of a question, from the query string. */
export function argumentsParam(url: URL): Arguments {
  const { searchParams: query } = url;
  const args: Arguments = {};
  for (const name of TEXTS) if (query.get(name)) args[name] = query.get(name)!;
  for (const name of FLAGS) if (query.get(name) === "true") args[name] = true;
  for (const name of Object.keys(NUMBERS) as (keyof typeof NUMBERS)[]) {
    if (query.get(name)) args[name] = integerParam(url, name, { fallback: 0, ...NUMBERS[name] });
  }
  return args;
}

/** Dropped in silence, a misspelt argument would answer for the newest run or for all of them. */
export function refuseUnknownArguments({ searchParams: query }: URL): void {
  const names: string[] = [...TEXTS, ...FLAGS, ...Object.keys(NUMBERS)];
  const unknown = query.keys().find((name) => !names.includes(name));
  if (unknown === undefined) return;
  throw new HttpError(400, `There is no argument "${clip(unknown)}". Use ${names.join(", ")}.`);
}

/** Compared values may hold integers that `Response.json` cannot write. */
export function exactJson(value: unknown): Response {
  return new Response(stringifyJson(value), { headers: { "content-type": "application/json" } });
}
