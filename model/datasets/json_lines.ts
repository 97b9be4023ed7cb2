import { clip } from "../text/format.ts";
import { isRecord, parseJson, stringifyJson } from "../text/json.ts";
import { type Case, CODE_FENCE, DatasetError, fieldsOf, linesAfter } from "./case.ts";

/**
 * Reads one case a line, or one JSON list of cases.
 *
 * @throws {DatasetError}
 */
export function readJsonLines(text: string): Case[] {
  const whole = parseJson(text);
  if (Array.isArray(whole)) return whole.map((item, at) => toCase(item, `item ${at + 1}`));
  if (whole !== undefined) return [toCase(whole, "line 1")];
  // A file that was joined from several may have a byte order mark on any line, which `trim` takes.
  return text.split(/\r\n|\n|\r/).map((line) => line.trim()).flatMap((line, at) => {
    if (line === "" || CODE_FENCE.test(line) || /^(?:#|\/\/)/.test(line)) return [];
    const value = parseJson(line.replace(/,$/, ""));
    if (value !== undefined) return toCase(value, `line ${at + 1}`);
    throw new DatasetError(`line ${at + 1} is not JSON: ${clip(line, 60)}`);
  });
}

function toCase(value: unknown, place: string): Case {
  if (!isRecord(value)) throw new DatasetError(`${place} is not an object with an "input"`);
  const keys = Object.keys(value);
  const fields = fieldsOf(keys);
  if (!fields.includes("input")) {
    throw new DatasetError(`${place} has no "input", only ${clip(stringifyJson(keys), 200)}`);
  }
  return Object.fromEntries(fields.map((field, at) => [field, value[keys[at]]])) as Case;
}

/** The text with more cases. What it had stays as it is, unless it is one JSON value over many lines. */
export function withJsonLines(text: string, cases: readonly Case[]): string {
  const whole = parseJson(text);
  if (Array.isArray(whole)) return `${stringifyJson([...whole, ...cases], 2)}\n`;
  const start = whole !== undefined && /[\r\n]/.test(text.trim()) ? stringifyJson(whole) : text;
  return start + linesAfter(start, cases.map((item) => stringifyJson(item)));
}
