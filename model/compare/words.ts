import { diffArrays, diffLines } from "diff";

/** A stretch of two texts. A `skipped` one is the same in both, and far from any edit. */
export interface Piece {
  kind: "same" | "skipped" | "removed" | "added";
  text: string;
}

/** In scripts that are written without spaces, each character is a word. */
const WORD = /[[\p{L}\p{N}\p{M}_]--[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}]]+|\s+|.\p{M}*/gsv;
const MAX_EDITS = 400;
/** Longer texts are compared line by line first. */
const WORDS_AT_ONCE = 4_000;

/**
 * The words that turn one text into another, with `context` characters kept around each edit.
 *
 * @example
 * diffText("sales by store", "sales by region", 40).map(({ kind }) => kind);
 * // ["same", "removed", "added"]
 */
export function diffText(before: string, after: string, context: number): Piece[] {
  const pieces = before.length + after.length <= WORDS_AT_ONCE
    ? byWords(before, after)
    : joinEdits(toPieces(diffLines(before, after, { maxEditLength: MAX_EDITS }), before, after))
      .flatMap(({ kind, text }, index, lines): Piece[] => {
        if (kind === "added" && lines[index - 1]?.kind === "removed") return [];
        const isEdited = kind === "removed" && lines[index + 1]?.kind === "added";
        return isEdited ? byWords(text, lines[index + 1].text) : [{ kind, text }];
      });
  const joined = joinEdits(pieces);
  return joined.flatMap((piece, index) =>
    piece.kind === "same"
      ? shorten(piece.text, index > 0 ? context : 0, index < joined.length - 1 ? context : 0)
      : piece
  );
}

function byWords(before: string, after: string): Piece[] {
  const [from, to] = [before, after].map((text): string[] => text.match(WORD) ?? []);
  const edits = unsharedCount(from, to) > MAX_EDITS
    ? undefined
    : diffArrays(from, to, { maxEditLength: MAX_EDITS });
  return toPieces(edits?.map((edit) => ({ ...edit, value: edit.value.join("") })), before, after);
}

/** A lower bound on the edits between two texts, which is quicker to count than a diff. */
function unsharedCount(from: readonly string[], to: readonly string[]): number {
  const surplus = new Map<string, number>();
  for (const word of from) surplus.set(word, (surplus.get(word) ?? 0) + 1);
  for (const word of to) surplus.set(word, (surplus.get(word) ?? 0) - 1);
  let count = 0;
  for (const extra of surplus.values()) count += Math.abs(extra);
  return count;
}

/** Without `edits`, the texts had too little in common, and one replaces the other whole. */
function toPieces(
  edits: { added: boolean; removed: boolean; value: string }[] | undefined,
  before: string,
  after: string,
): Piece[] {
  return edits?.map(({ added, removed, value }) => ({
    kind: added ? "added" : removed ? "removed" : "same",
    text: value,
  })) ?? [{ kind: "removed", text: before }, { kind: "added", text: after }];
}

/** Edits with only a space or a sign between them read better as one. */
function joinEdits(pieces: readonly Piece[]): Piece[] {
  const joined: Piece[] = [];
  const edit = { removed: "", added: "" };
  function flush(): void {
    for (const kind of ["removed", "added"] as const) {
      if (edit[kind]) joined.push({ kind, text: edit[kind] });
      edit[kind] = "";
    }
  }
  pieces.forEach(({ kind, text }, index) => {
    if (kind === "removed" || kind === "added") return edit[kind] += text;
    const isBetween = edit.removed && edit.added && pieces[index + 1];
    if (isBetween && /^[^\p{L}\p{N}\n]{1,2}$/u.test(text)) {
      edit.removed += text;
      return edit.added += text;
    }
    flush();
    if (joined.at(-1)?.kind === "same") joined.at(-1)!.text += text;
    else joined.push({ kind, text });
  });
  flush();
  return joined;
}

function shorten(text: string, head: number, tail: number): Piece[] {
  if (text.length <= 2 * Math.max(head, tail) + 40) return [{ kind: "same", text }];
  const start = text.slice(0, head).replace(/\s\S{0,20}$|[\ud800-\udbff]$/, "");
  const end = text.slice(text.length - tail).replace(/^\S{0,20}\s|^[\udc00-\udfff]/, "");
  const pieces: Piece[] = [
    { kind: "same", text: start },
    { kind: "skipped", text: text.slice(start.length, text.length - end.length) },
    { kind: "same", text: end },
  ];
  return pieces.filter((piece) => piece.text !== "");
}
