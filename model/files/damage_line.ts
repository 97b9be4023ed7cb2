// An export has already begun when it meets damage, so its last line says what is missing.
import { counted } from "../text/format.ts";

const NAMED_TRACES = 10;
/** The line is never longer than this. */
export const DAMAGE_LINE_BYTES = 1024;

/** The last line of a damaged export. Other receivers read it as an empty OTLP request. */
export function damageLine(incomplete: readonly string[]): string {
  const more = incomplete.length > NAMED_TRACES ? " and more" : "";
  const named = incomplete.length === 0
    ? ""
    : ` Parts of ${counted(incomplete.length, "trace")} are missing: ` +
      `${incomplete.slice(0, NAMED_TRACES).join(", ")}${more}.`;
  const damage = `The database is damaged, and what could be read has been saved.${named}`;
  return JSON.stringify({ resourceSpans: [], damage });
}

/** What the end of an export says of damage, if anything. */
export function readDamage(end: string): string | undefined {
  return /^\{"resourceSpans":\[\],"damage":"([\w .,:]+)"\}\n$/m.exec(end)?.[1];
}
