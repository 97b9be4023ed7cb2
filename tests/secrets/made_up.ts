// Secrets are made here from a fixed seed, so that no file holds what a scanner would report.
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";

const UPPER = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const DIGITS = "0123456789";
let drawn = 0;

function draw(alphabet, length) {
  const bytes = createHash("shake256", { outputLength: length }).update(`${drawn++}`).digest();
  return Array.from(bytes, (byte) => alphabet[byte % alphabet.length]).join("");
}

export const alnum = (length) => draw(UPPER + UPPER.toLowerCase() + DIGITS, length);
export const upper = (length) => draw(UPPER + "234567", length);
export const hex = (length) => draw(DIGITS + "abcdef", length);
export const digits = (length) => draw("123456789", length);
export const base64 = (length) => draw(`${UPPER}${UPPER.toLowerCase()}${DIGITS}+/`, length);
export const urlSafe = (length) =>
  draw(`${UPPER}${UPPER.toLowerCase()}${DIGITS}-_`, length - 1) + alnum(1);
export const uuid = () => [8, 4, 4, 4, 12].map(hex).join("-");

export function jwt() {
  const parts = [{ alg: "HS256", typ: "JWT" }, { sub: digits(9), iat: 1700000000 }];
  return [
    ...parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")),
    urlSafe(43),
  ]
    .join(".");
}

export const pemLines = (count) => Array.from({ length: count }, () => base64(64)).join("\n");
