import { HttpError } from "./route.ts";

/** A whole number from the query string. */
export function integerParam(
  url: URL,
  name: string,
  { fallback, min, max }: { fallback: number; min: number; max: number },
): number {
  const text = url.searchParams.get(name);
  if (!text) return fallback;
  if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
  throw new HttpError(400, `${name} must be a whole number from ${min} to ${max}, not "${text}".`);
}

export function noSuchTrace(traceId: string): HttpError {
  const advice = /^[\da-f]{32}$/.test(traceId) ? "" : " A whole id is 32 lower-case hex digits.";
  return new HttpError(404, `There is no trace ${traceId}.${advice}`);
}
