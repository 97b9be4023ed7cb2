import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { type Case, DatasetError } from "../../model/datasets/case.ts";
import { DatasetFile } from "../../model/datasets/dataset_file.ts";
import { clip } from "../../model/text/format.ts";
import { isRecord, textOf } from "../../model/text/json.ts";
import { storedId } from "../../model/trace/outline.ts";
import { describeError } from "../../tracing/warn.ts";
import { type EvaluateOptions, refuse } from "./options.ts";

export type NamedCase = Case & { id: string };

/**
 * Reads the cases in a JSON Lines or CSV file, for a program that wants to pick or change some.
 *
 * @throws {DatasetError} with the line and the cause.
 * @example
 * ```ts
 * const refunds = (await readDataset("cases.csv")).filter(({ topic }) => topic === "refund");
 * ```
 */
export async function readDataset(file: string | URL): Promise<Case[]> {
  const path = pathOf(file);
  const bytes = await readFile(path).catch((cause) => {
    const reason = cause.code === "ENOENT" ? "there is no such file" : describeError(cause).message;
    throw new DatasetError(`Cannot read the dataset ${path}: ${reason}.`, { cause });
  });
  return new DatasetFile(path, bytes).cases;
}

export function pathOf(file: string | URL): string {
  return String(file).startsWith("file:") ? fileURLToPath(file) : String(file);
}

/** All the cases, each with an id of its own. */
export async function readCases(data: EvaluateOptions["data"]): Promise<NamedCase[]> {
  const isFile = typeof data === "string" || data instanceof URL;
  if (!isFile && !(Symbol.iterator in Object(data) || Symbol.asyncIterator in Object(data))) {
    refuse("data must be a file's path, or a list of cases such as { input, expected }");
  }
  const cases = new Map<string, NamedCase>();
  const copies = new Map<string, number>();
  for await (const item of isFile ? await readDataset(data) : data) {
    if (!isRecord(item) || !("input" in item)) refuse(`case ${cases.size + 1} has no input`);
    let id = storedId(String(item.id ?? ""));
    if (id === "") {
      // A hash of the input stays the same when cases are added or sorted, which a position would
      // not.
      const hash = createHash("sha256").update(textOf(item.input)).digest("hex").slice(0, 12);
      const copy = copies.set(hash, (copies.get(hash) ?? 0) + 1).get(hash)!;
      id = copy > 1 ? `${hash}-${copy}` : hash;
    }
    if (cases.has(id)) refuse(`two cases have the id "${clip(id)}"`);
    cases.set(id, { ...item, id });
  }
  if (cases.size === 0) refuse(`there are no cases in ${isFile ? pathOf(data) : "data"}`);
  return [...cases.values()];
}
