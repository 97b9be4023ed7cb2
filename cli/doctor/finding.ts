import { counted } from "../../model/text/format.ts";
import { printable } from "../../model/text/printable.ts";

/** The result of one check. A problem fails the command, and a note may explain a loss. */
export type Finding =
  | { level: "ok"; text: string; advice?: undefined }
  | { level: "note" | "problem"; text: string; advice: string };

export const ok = (text: string): Finding => ({ level: "ok", text });
export const note = (text: string, advice: string): Finding => ({ level: "note", text, advice });
export const problem = (text: string, advice: string): Finding => ({
  level: "problem",
  text,
  advice,
});

const WIDTH = "problem  ".length;
const NO_PROBLEM = `No problem was found. If traces are still missing, check in your program that:
- it calls what instrument() returns, and a graph is given a tracerProvider;
- it awaits flushTraces(), or shuts its SDK's provider down, before it is frozen or killed;
- it has these variables too. In a container, 127.0.0.1 is the container itself.`;

export function formatFindings(findings: readonly Finding[]): string {
  const lines = findings.flatMap(({ level, text, advice }) => [
    level.padEnd(WIDTH) + text,
    ...advice === undefined ? [] : [" ".repeat(WIDTH) + advice],
  ]);
  const problems = findings.filter(({ level }) => level === "problem").length;
  const verdict = problems === 0 ? NO_PROBLEM : `Found ${counted(problems, "problem")}.`;
  // Some of the text comes from servers and from spans.
  return [...lines.map((line) => printable(line)), "", verdict].join("\n");
}
