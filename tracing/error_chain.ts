import { types } from "node:util";
import { describeError } from "./warn.ts";

const MAX_ERRORS = 8;

/** An error's stack, then each cause's after `Caused by:`. `fetch failed` alone says little. */
export function stackWithCauses(error: unknown): string | undefined {
  const chain = new Set([error]);
  for (const link of chain) {
    const cause = causeOf(link);
    if (cause !== undefined && cause !== null && chain.size < MAX_ERRORS) chain.add(cause);
  }
  if (chain.size === 1) return describeError(error).stack;
  return Array.from(chain, (link) => {
    const { message, text, stack } = describeError(link);
    return stack?.includes(message) ? stack : [text, stack ?? []].flat().join("\n");
  }).join("\nCaused by: ");
}

function causeOf(error: unknown): unknown {
  try {
    return error instanceof AggregateError ? error.cause ?? error.errors[0] : Object(error).cause;
  } catch {
    return undefined;
  }
}

const MAX_NAMED_ERRORS = 3;

/** Lists the errors inside an `AggregateError`, whose own message does not name them. */
export function innerErrors(error: unknown): string {
  if (!types.isNativeError(error)) return "";
  const { errors } = error as Partial<AggregateError>;
  if (!Array.isArray(errors) || !errors.some(types.isNativeError)) return "";
  const named = errors.slice(0, MAX_NAMED_ERRORS).map((inner) => describeError(inner).text);
  const more = errors.length - named.length;
  return ` (${named.join("; ")}${more > 0 ? `; ${more} more` : ""})`;
}
