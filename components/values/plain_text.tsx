import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { Windowed } from "../windowed.tsx";

const PIECE_LENGTH = 2000;

/** Ranges that cover a text, each ending at a line's end where it can, else between words. */
export function splitText(text: string): [number, number][] {
  const pieces: [number, number][] = [];
  for (let from = 0, to = 0; from < text.length; from = to) {
    const piece = text.slice(from, from + PIECE_LENGTH);
    const cut = piece.length < PIECE_LENGTH
      ? piece.length
      : piece.lastIndexOf("\n") + 1 || piece.lastIndexOf(" ") + 1 || piece.length;
    to = from + cut + Number(text.codePointAt(from + cut - 1)! > 0xffff);
    pieces.push([from, to]);
  }
  return pieces;
}

/** Text of any length, as it is. */
export function PlainText({ text, prose }: { text: string; prose?: boolean }): JSX.Element {
  const pieces = useMemo(() => splitText(text), [text]);
  const piece = (index: number): JSX.Element => (
    <div key={index}>{text.slice(...pieces[index])}</div>
  );
  return (
    <div class={prose ? "plain-text" : "plain-text mono"}>
      {pieces.length > 4
        ? <Windowed count={pieces.length} rowHeight={500} blockSize={4} row={piece} />
        : text}
    </div>
  );
}
