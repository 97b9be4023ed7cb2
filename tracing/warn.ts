import { maskText } from "./secrets/mask.ts";

const warned = new Set<string>();

/** Prints a warning on stderr, the first time that `topic` comes up. */
export function warnOnce(topic: string, message: string): void {
  if (warned.has(topic)) return;
  warned.add(topic);
  console.warn(`nodeartifact: ${printable(maskText(message))}`);
}

/**
 * Runs tracing code. If that throws, it warns once and returns `undefined`, so the user's code goes
 * on.
 */
export function guarded<T>(action: string, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    warnOnce(action, `could not ${action}, so traces hold less: ${describeError(error).text}`);
  }
}

/** Replaces control characters, which a terminal could take for commands. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}+/gu, " ");
}

/** What can be read off a thrown value, which need not be an `Error` or even readable. */
export interface ErrorDetails {
  type: string;
  message: string;
  /** `<type>: <message>` */
  text: string;
  stack?: string;
}

/** Reads a thrown value without throwing. */
export function describeError(error: unknown): ErrorDetails {
  try {
    const { name, message, stack, constructor } = Object(error) as Partial<Error>;
    // A subclass that sets no name still calls itself "Error".
    const type = String((name === "Error" ? constructor?.name : name) || "Error");
    const said = typeof message === "string"
      ? message
      : typeof error === "object"
      ? JSON.stringify(error)
      : String(error);
    return {
      type,
      message: said,
      text: said ? `${type}: ${said}` : type,
      stack: typeof stack === "string" ? stack : undefined,
    };
  } catch {
    return { type: "Error", message: "", text: "Error" };
  }
}
