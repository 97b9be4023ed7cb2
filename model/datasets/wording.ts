import { counted, formatCount, shortId } from "../text/format.ts";
import { groupBy } from "../text/group_by.ts";
import type { Case } from "./case.ts";
import type { FoundCases } from "./trace_case.ts";

/** What became of `offered` cases, of which these were new to a file. */
export function addedText(file: string, added: readonly Case[], offered: number): string {
  const known = offered - added.length;
  const open = added.filter(({ expected }) => expected === undefined).length;
  return [
    `Added ${counted(added.length, "case")} to ${file}.`,
    known > 0 && `It already had ${formatCount(known)}.`,
    open > 0 && `Fill in the expected value of ${formatCount(open)}, which had no answer.`,
  ].filter(Boolean).join(" ");
}

/** One sentence for each reason why traces made no case. */
export function skippedLines(skipped: FoundCases["skipped"]): string[] {
  return Array.from(groupBy(skipped, ({ reason }) => reason), ([reason, [first, ...rest]]) => {
    const others = rest.length > 0 ? ` and ${formatCount(rest.length)} more` : "";
    return `Left out ${shortId(first.traceId)}${others}: ${reason}.`;
  });
}
