import { diffArrays } from "diff";
import { asRecord, stringifyJson } from "../text/json.ts";

/** A number of removed and added items, followed by a number of items that both lists have. */
export interface ItemRun {
  removed: number;
  added: number;
  kept: number;
}

/** Lists that differ by more items than this are compared by position. */
const MAX_EDITS = 1000;

/** Matches the items of two lists. Those matched by id may still differ in their content. */
export function alignLists(
  before: unknown[],
  after: unknown[],
): { runs: ItemRun[]; byId: boolean } {
  const byId = hasIds(before) && hasIds(after);
  const identify = byId ? idOf : (item: unknown): unknown => stringifyJson(item);
  const [old, next] = [before.map(identify), after.map(identify)];
  return { runs: appended(old, next) ?? edited(old, next) ?? byPosition(old, next), byId };
}

function idOf(item: unknown): unknown {
  const { id, kwargs } = asRecord(item);
  // In LangChain's serialised messages, `id` names the class.
  return asRecord(kwargs).id ?? id;
}

function hasIds(items: unknown[]): boolean {
  return items.every((item) => ["string", "number", "bigint"].includes(typeof idOf(item))) &&
    new Set(items.map(idOf)).size === items.length;
}

/** The usual case, at any size: the list gained items at its end, and maybe lost its oldest. */
function appended(before: unknown[], after: unknown[]): ItemRun[] | undefined {
  const first = before.indexOf(after[0]);
  if (first < 0 || before.some((key, i) => i >= first && key !== after[i - first])) return;
  const kept = before.length - first;
  return [{ removed: first, added: 0, kept }, { removed: 0, added: after.length - kept, kept: 0 }];
}

function edited(before: unknown[], after: unknown[]): ItemRun[] | undefined {
  const edits = diffArrays(before, after, { maxEditLength: MAX_EDITS });
  if (!edits) return;
  const runs = [{ removed: 0, added: 0, kept: 0 }];
  for (const { added, removed, count } of edits) {
    extend(runs, added ? "added" : removed ? "removed" : "kept", count);
  }
  return runs;
}

function byPosition(before: unknown[], after: unknown[]): ItemRun[] {
  const runs = [{ removed: 0, added: 0, kept: 0 }];
  for (let i = 0; i < Math.max(before.length, after.length); i++) {
    if (before[i] === after[i]) extend(runs, "kept", 1);
    else {
      if (i < before.length) extend(runs, "removed", 1);
      if (i < after.length) extend(runs, "added", 1);
    }
  }
  return runs;
}

function extend(runs: ItemRun[], kind: keyof ItemRun, count: number): void {
  if (kind !== "kept" && runs.at(-1)!.kept > 0) runs.push({ removed: 0, added: 0, kept: 0 });
  runs.at(-1)![kind] += count;
}
