import { Buffer } from "node:buffer";

/** A value as JSON text, with the structure that shortening needs. */
export interface Piece {
  text: string;
  /** The UTF-8 size of `text`. */
  bytes: number;
  /** The size once every list inside is down to its last item. */
  floor: number;
  /** Whether anything was already left out. */
  partial: boolean;
  /** The value, if it is a string. */
  string?: string;
  /** A list loses its oldest items; a tuple and an object keep their members while they can. */
  kind?: "list" | "tuple" | "object";
  members?: Piece[];
  /** For an object, each member's `"key":`. */
  labels?: Piece[];
}

const NOT_ASCII = /[\u0080-\uffff]/;

/** The UTF-8 size of a text. */
export function byteLength(text: string): number {
  return NOT_ASCII.test(text) ? Buffer.byteLength(text) : text.length;
}

/** A piece of ready JSON text. */
export function literalPiece(text: string, partial = false, string?: string): Piece {
  const bytes = byteLength(text);
  return {
    text,
    bytes,
    floor: bytes,
    partial,
    string,
    kind: undefined,
    members: undefined,
    labels: undefined,
  };
}

/** A string as a piece. */
export function stringPiece(value: string, partial = false): Piece {
  return literalPiece(JSON.stringify(value), partial, value);
}

/** Joins members into a list, a tuple or, with `labels`, an object. */
export function groupPiece(
  kind: Piece["kind"],
  members: Piece[],
  partial: boolean,
  labels?: Piece[],
): Piece {
  let text = labels ? "{" : "[";
  let bytes = Math.max(2, members.length + 1);
  let floor = bytes;
  for (let i = 0; i < members.length; i++) {
    const member = members[i];
    const labelBytes = labels ? labels[i].bytes : 0;
    if (i > 0) text += ",";
    text += labels ? labels[i].text + member.text : member.text;
    bytes += labelBytes + member.bytes;
    floor += labelBytes + member.floor;
    partial ||= member.partial;
  }
  if (kind === "list" && members.length > 0) floor = 2 + members[members.length - 1].floor;
  text += labels ? "}" : "]";
  return { text, bytes, floor, partial, string: undefined, kind, members, labels };
}
