// Reads characters from stored bytes, where they stand as UTF-8 or as JSON's \u escapes.

export const BACKSLASH = 0x5c;
/** No character of several bytes begins with a lower one. */
export const FIRST_LEAD_BYTE = 0xc2;
const LETTER_U = 0x75;

/** For each byte, its value as a hexadecimal digit, or -1. */
const DIGITS = Int8Array.from({ length: 256 }, (_, byte) => {
  const digit = parseInt(String.fromCharCode(byte), 16);
  return Number.isNaN(digit) ? -1 : digit;
});

/**
 * The character that begins at a backslash or a lead byte, as `code << 3 | length`. Where there is
 * none below U+10000, the code is 0 and the length is 1.
 */
export function readCharacter(bytes: Uint8Array, at: number): number {
  const first = bytes[at], second = bytes[at + 1], third = bytes[at + 2];
  if (first === BACKSLASH) {
    if (second !== LETTER_U || at + 6 > bytes.length) return 1;
    const code = DIGITS[third] << 12 | DIGITS[bytes[at + 3]] << 8 | DIGITS[bytes[at + 4]] << 4 |
      DIGITS[bytes[at + 5]];
    return code < 0 ? 1 : code << 3 | 6;
  }
  if ((second & 0xc0) !== 0x80 || first >= 0xf0) return 1;
  if (first < 0xe0) return ((first & 31) << 6 | second & 63) << 3 | 2;
  return (third & 0xc0) === 0x80
    ? ((first & 15) << 12 | (second & 63) << 6 | third & 63) << 3 | 3
    : 1;
}
