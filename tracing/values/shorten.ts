import { byteLength, groupPiece, literalPiece, type Piece, stringPiece } from "./piece.ts";

/** Marks where something was cut. */
export const ELLIPSIS = "…";
const CUT = stringPiece(ELLIPSIS, true);
const CUT_LABEL = literalPiece(`"${ELLIPSIS}":`);
/** A member keeps this much, so that ids and roles outlive the long text beside them. */
const MIN_MEMBER_BYTES = 48;

/**
 * Fits a value into `budget` bytes of valid JSON. Lists lose their oldest items first, the longest
 * list most; then the longest strings lose their ends; then objects lose their last keys.
 */
export function shorten(piece: Piece, budget: number): Piece {
  if (piece.bytes <= budget) return piece;
  if (piece.string !== undefined) return shortenString(piece.string, budget);
  if (!piece.members || budget < MIN_MEMBER_BYTES / 2) return CUT;
  return piece.kind === "list" ? shortenList(piece.members, budget) : shortenGroup(piece, budget);
}

function shortenString(value: string, budget: number): Piece {
  // The start of an encoded file tells nothing, and would crowd out the text around it.
  const dataUrlHeader = /^data:[\w/+.-]{1,100};base64,/.exec(value)?.[0];
  let kept = (dataUrlHeader ?? value).slice(0, budget);
  while (true) {
    const piece = stringPiece(kept.replace(/[\ud800-\udbff]$/, "") + ELLIPSIS, true);
    if (piece.bytes <= budget || kept === "") return piece;
    kept = kept.slice(0, Math.min(kept.length - 1, Math.floor(kept.length * budget / piece.bytes)));
  }
}

/** Cuts plain text to `budget` bytes. */
export function shortenText(text: string, budget: number): string {
  return byteLength(text) <= budget ? text : shortenString(text, budget).string!;
}

function shortenList(items: Piece[], budget: number): Piece {
  let first = items.length - 1;
  let bytes = 2 + items[first].bytes;
  if (bytes > budget) return groupPiece("list", [shorten(items[first], budget - 2)], true);
  while (first > 0 && (bytes += items[first - 1].bytes + 1) <= budget) first--;
  return groupPiece("list", items.slice(first), true);
}

function shortenGroup(piece: Piece, budget: number): Piece {
  let { members = [], labels } = piece;
  const frame = (i: number): number => 1 + (labels?.[i].bytes ?? 0);
  const least = (member: Piece): number => Math.min(member.bytes, MIN_MEMBER_BYTES);

  if (piece.floor > budget && 1 + sum(members.map((m, i) => frame(i) + least(m))) > budget) {
    let room = budget - 2 - CUT_LABEL.bytes - CUT.bytes;
    const count = members.findIndex((member, i) => (room -= frame(i) + least(member)) < 0);
    members = [...members.slice(0, count), CUT];
    labels &&= [...labels.slice(0, count), CUT_LABEL];
  }

  const room = budget - 1 - sum(members.map((_, i) => frame(i)));
  const floors = members.map((member) => member.floor);
  const listsSuffice = sum(floors) <= room;
  const shares = listsSuffice
    ? share(room, floors, members.map((member) => member.bytes))
    : share(room, members.map(least), floors);
  const fitted = members.map((member, i) => shorten(member, shares[i]));
  return groupPiece(piece.kind, fitted, true, labels);
}

/** Gives everyone their minimum, and splits the rest evenly among those who want more. */
function share(total: number, minimums: number[], wishes: number[]): number[] {
  const shares = minimums.slice();
  const lacks = wishes.map((wish, i) => Math.max(0, wish - minimums[i]));
  let spare = total - sum(minimums);
  lacks.map((_, i) => i).sort((a, b) => lacks[a] - lacks[b]).forEach((i, served) => {
    const extra = Math.min(lacks[i], Math.floor(spare / (shares.length - served)));
    shares[i] += extra;
    spare -= extra;
  });
  return shares;
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
