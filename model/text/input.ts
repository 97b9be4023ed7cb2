// The validation that journal records and notes share.
import { z } from "zod";
import { clip } from "./format.ts";
import { isRecord, type JsonRecord } from "./json.ts";

const MAX_DEPTH = 100;

/** A record does not have the right shape. The message names the field. */
export class InvalidInputError extends Error {
  override name = "InvalidInputError";
}

export const sessionName: z.ZodString = z.string().min(1);

export const spanIdText: z.ZodString = z.string()
  .regex(/^[0-9a-f]{16}$/i, "expected 16 hex digits").toLowerCase();

export function parseInput<T>(what: string, schema: z.ZodType<T>, value: unknown): T {
  // Stop at the first issue. A million wrong items would give a million issues, which take
  // gigabytes.
  const firstOnly: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true };
  const { data, error } = schema.safeParse(value, firstOnly);
  if (error === undefined) return data;
  const [{ path, message }] = error.issues;
  const field = path.length > 0 ? `${z.core.toDotPath(path)}: ` : "";
  throw new InvalidInputError(`Cannot read the ${what}: ${field}${clip(message, 300)}.`);
}

/**
 * Depth is limited because writing a value recurses, and would overflow the stack on one that still
 * parses.
 */
function isShallow(value: unknown, levels: number = MAX_DEPTH): boolean {
  if (typeof value !== "object" || value === null) return true;
  return levels > 0 && Object.values(value).every((item) => isShallow(item, levels - 1));
}

/** Any JSON object, kept as it is. */
export const jsonObject: z.ZodType<JsonRecord> = z.custom<JsonRecord>(
  isRecord,
  "expected an object",
)
  .refine((value) => isShallow(value), {
    error: `nested too deeply, over ${MAX_DEPTH} levels`,
    abort: true,
  });
