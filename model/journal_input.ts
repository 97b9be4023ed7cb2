// What the checks of journal records and of notes have in common.
import { z } from "zod";

/** A record does not have the right shape. The message names the field. */
export class InvalidInputError extends Error {
  override name = "InvalidInputError";
}

export const sessionName: z.ZodString = z.string().min(1);

export const spanIdText: z.ZodString = z.string()
  .regex(/^[0-9a-f]{16}$/i, "expected 16 hex digits").toLowerCase();

export function parseInput<T>(what: string, schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value);
  if (error === undefined) return data;
  const [{ path, message }] = error.issues;
  const field = path.length > 0 ? `${z.core.toDotPath(path)}: ` : "";
  throw new InvalidInputError(`Cannot read the ${what}: ${field}${message}.`);
}
