// A page of the catalog holds the rows of up to 256 traces, in sections that are read apart.
import { Buffer } from "node:buffer";
import { crc32 } from "node:zlib";
import { NO_NOTES } from "../../../model/notes/note_summary.ts";
import { WORD_FIELDS } from "../../../model/search/listing.ts";
import { rollUp } from "../../../model/stats/rollup.ts";
import { LIMITS } from "../../../model/text/compact.ts";
import { UNKNOWN_ACTIVITY } from "../../../model/trace/activity.ts";
import { isQuestion, marksThread } from "../../../model/trace/labels.ts";
import { compress, decompress, free } from "../kv/compression.ts";
import { toBytes } from "../kv/keys.ts";
import { buildFilter, type Probe, THREE_OR_FOUR_LETTERS } from "../spans/text_filter.ts";
import { writeColumns } from "./columns.ts";
import { endOf, lookupKeys, type StoredTrace } from "./row.ts";

/**
 * `keys` has the trace ids and the lookup keys. `fields` has the small columns, which filters
 * test. `texts` has the bulky ones, and `words` is a text filter of those that plain words match.
 * `details` has what each trace did, and its metadata. `rollup` has what the rows add up to.
 */
export const SECTIONS = ["keys", "fields", "texts", "words", "details", "rollup"] as const;
export type Section = typeof SECTIONS[number];

/** A rollup that is larger than this, for its long names, is left empty. */
const MAX_ROLLUP_BYTES = 24 * 1024;

export type Field = Exclude<keyof StoredTrace, "traceId">;

/**
 * The default of each field, for rows that were stored without it and for traces that have no span
 * yet.
 */
// deno-fmt-ignore
export const BLANK_ROW: Omit<StoredTrace, "traceId"> = {
  name: "", service: null, input: null, thread: null, sessions: [], experiment: null, batch: null,
  status: "running", isRootMissing: false, resumed: null, turn: null, branch: null, anchor: null,
  diagrams: [], heartbeatMs: null, spanCount: 0, modelCalls: 0, inputTokens: null,
  outputTokens: null, tokensPartial: false, cost: null, costPartial: false, models: [], tools: [],
  errorCount: 0, error: null, errorSpanId: null, evaluation: null, evaluationSpanId: null,
  spanScores: [], ...NO_NOTES,
  isVerdict: false, startUs: 0, durationMs: 0, lastArrival: 0, rules: 0, prices: 0, hasSpans: false,
  created: 0, pieces: [], borrowed: [], archived: 0, addresses: [], earlierStarts: [],
  user: null, tags: [], metadata: {}, agent: null, answer: null, ...UNKNOWN_ACTIVITY, rerunOf: null,
  costUpperBound: false,
};

export const FIELDS = Object.keys(BLANK_ROW) as Field[];
// deno-fmt-ignore
const TEXT_FIELDS: readonly Field[] = [
  "input", "thread", "sessions", "branch", "anchor", "diagrams", "errorSpanId",
  "noteTexts",
  "evaluationSpanId", "pieces", "borrowed", "addresses", "created", "answer",
];
const DETAIL_FIELDS = ["metadata", ...Object.keys(UNKNOWN_ACTIVITY)] as Field[];
const TOTALS_FIELDS = ["modelTotals", "toolTotals", "nodeTotals"] as const;
const SMALL_FIELDS = FIELDS.filter((field) => sectionOf(field) === "fields");

export function sectionOf(field: Field): Section {
  if (DETAIL_FIELDS.includes(field)) return "details";
  return TEXT_FIELDS.includes(field) ? "texts" : "fields";
}

/** What tells whether a page is worth reading. Every page's is kept in memory. */
export interface PageBounds {
  count: number;
  /** The range of the rows' starts, including the starts that they had earlier. */
  minStartUs: number;
  maxStartUs: number;
  minEndMs: number;
  /** The range of the refs that the rows use. */
  minRef: number;
  maxRef: number;
  /** The oldest rules among its rows. */
  rules: number;
  /** The digests of the prices of its rows that have tokens. Absent where the rules are older. */
  prices?: number[];
  /** Some of its rows have no spans yet. */
  hasEmptyRows: boolean;
  /** The lookup keys of the threads whose runs may label each other. */
  marks: number[];
}

export interface PageHeader extends PageBounds {
  /** For each section, its stored size and its plain size. An earlier version wrote fewer. */
  sizes: Partial<Record<Section, [stored: number, plain: number]>>;
  /** The CRC-32 of each section. One that differs has been rewritten since, or is damaged. */
  checksums?: Partial<Record<Section, number>>;
  /** How many probes its filter of words was built with. Pages that do not say had two. */
  probes?: number;
}

export function probesOf({ probes = 2 }: PageHeader): readonly Probe[] {
  return THREE_OR_FOUR_LETTERS.slice(0, probes);
}

export function sectionSize(
  { sizes }: PageHeader,
  section: Section,
): { stored: number; plain: number } {
  const [stored, plain] = sizes[section] ?? [0, 0];
  return { stored, plain };
}

export function storedSizeOf({ sizes }: PageHeader): number {
  return Object.values(sizes).reduce((sum, [stored]) => sum + stored, 0);
}

/** Only the summary of such a row depends on prices. */
export function hasTokens({ inputTokens }: StoredTrace): boolean {
  return inputTokens !== null;
}

export function boundsOf(rows: readonly StoredTrace[]): PageBounds {
  let minStartUs = Infinity, maxStartUs = -Infinity, minRef = Infinity, maxRef = -Infinity;
  let minEndMs = Infinity, rules = Infinity;
  const marks = new Set<number>();
  const addStart = (startUs: number): void => {
    minStartUs = Math.min(minStartUs, startUs);
    maxStartUs = Math.max(maxStartUs, startUs);
  };
  const addRef = (ref: number): void => {
    minRef = Math.min(minRef, ref);
    maxRef = Math.max(maxRef, ref);
  };
  for (const row of rows) {
    addStart(row.startUs);
    for (const [, startUs] of row.earlierStarts) addStart(startUs);
    row.pieces.forEach(addRef);
    row.borrowed.forEach(addRef);
    if (row.archived > 0) [0, Infinity].forEach(addRef);
    minEndMs = Math.min(minEndMs, endOf(row));
    rules = Math.min(rules, row.rules);
    if (row.thread !== null && marksThread(row)) marks.add(lookupKeys.thread(row.thread));
  }
  const [count, hasEmptyRows] = [rows.length, rows.some(({ hasSpans }) => !hasSpans)];
  return {
    count,
    minStartUs,
    maxStartUs,
    minEndMs,
    minRef,
    maxRef,
    rules,
    prices: [...new Set(rows.filter(hasTokens).map(({ prices }) => prices))],
    hasEmptyRows,
    marks: [...marks],
  };
}

/** The lookup keys of the rows, sorted. */
export function keysOf(rows: readonly StoredTrace[]): Uint32Array {
  const keys = new Set<number>();
  for (const row of rows) {
    const { thread, anchor, sessions } = row;
    if (thread !== null) keys.add(lookupKeys.thread(thread));
    if (thread !== null && anchor !== null && isQuestion(row)) {
      keys.add(lookupKeys.anchor(thread, anchor));
    }
    for (const session of sessions) keys.add(lookupKeys.session(session));
    if (sessions.length === LIMITS.sessions) keys.add(lookupKeys.manySessions);
    for (const graph of row.diagrams) keys.add(lookupKeys.diagram(graph));
    for (const address of row.addresses) keys.add(address);
  }
  return Uint32Array.from(keys).sort();
}

export interface PackedPage {
  header: PageHeader;
  stored: Record<Section, Uint8Array>;
  plain: Record<Section, Uint8Array>;
}

export function packPage(rows: readonly StoredTrace[]): PackedPage {
  const ids = toBytes(rows.map(({ traceId }) => traceId).join(""));
  const words = WORD_FIELDS.map((field) => [...new Set(rows.map((row) => row[field]))].join("\n"));
  // A trace that is running reads as stopped once its heartbeat lapses.
  const statuses = new Set(
    rows.map(({ status }) => status === "running" ? "running stopped" : status),
  );
  const plain = {
    keys: new Uint8Array(Buffer.concat([ids, new Uint8Array(keysOf(rows).buffer)])),
    fields: writeColumns(rows, SMALL_FIELDS),
    texts: writeColumns(rows, TEXT_FIELDS),
    words: buildFilter([Buffer.from([...words, ...statuses].join("\n"))], THREE_OR_FOUR_LETTERS),
    details: writeColumns(rows, DETAIL_FIELDS, TOTALS_FIELDS),
    rollup: writeRollup(rows),
  };
  const stored: PackedPage["stored"] = { ...plain };
  for (const section of SECTIONS) {
    if (isCompressed(section) && plain[section].length > 0) {
      stored[section] = compress(plain[section]);
    }
  }
  const sizes = Object.fromEntries(
    SECTIONS.map((section) => [section, [stored[section].length, plain[section].length]]),
  ) as PageHeader["sizes"];
  const checksums = Object.fromEntries(
    SECTIONS.map((section) => [section, crc32(stored[section])]),
  );
  const probes = THREE_OR_FOUR_LETTERS.length;
  return { header: { ...boundsOf(rows), sizes, checksums, probes }, stored, plain };
}

function writeRollup(rows: readonly StoredTrace[]): Uint8Array {
  const rollup = rollUp(rows.filter(({ hasSpans }) => hasSpans));
  const names = Object.keys(rollup);
  const bytes = writeColumns([rollup], names, names);
  return bytes.length <= MAX_ROLLUP_BYTES ? bytes : new Uint8Array();
}

function isCompressed(section: Section): boolean {
  return section !== "keys" && section !== "words";
}

/** A section's plain bytes, in memory of their own, or `undefined` if they are not this header's. */
export function unpackSection(
  header: PageHeader,
  section: Section,
  parts: Uint8Array[],
): Uint8Array | undefined {
  const stored = parts.length === 1 ? parts[0] : new Uint8Array(Buffer.concat(parts));
  const checksum = header.checksums?.[section];
  if (checksum !== undefined && checksum !== crc32(stored)) return undefined;
  if (!isCompressed(section) || parts.length === 0) return stored;
  const plain = decompress(stored, sectionSize(header, section).plain);
  free(stored);
  return plain;
}

/**
 * An upper bound of the bytes that a row takes, by which a page is kept small enough for one
 * commit.
 */
export function sizeOfRow(row: StoredTrace): number {
  let characters = lengthOf(row.input) + lengthOf(row.answer) + lengthOf(row.agent) +
    lengthOf(row.name) + lengthOf(row.service) + lengthOf(row.thread) + lengthOf(row.user) +
    lengthOf(row.rerunOf) + lengthOf(row.experiment) + lengthOf(row.batch) + lengthOf(row.error) +
    lengthOf(row.resumed) + lengthOf(row.branch) + lengthOf(row.anchor);
  characters += lengthOfAll(row.sessions) + lengthOfAll(row.models) + lengthOfAll(row.tools) +
    lengthOfAll(row.diagrams) + lengthOfAll(row.tags) + lengthOfAll(row.sources);
  characters += lengthAsJson(row.spanScores) + lengthAsJson(row.noteScores) +
    lengthAsJson(row.noteLabels) + lengthAsJson(row.noteTexts) + lengthAsJson(row.evaluation) +
    lengthAsJson(row.metadata);
  return 160 + 3 * characters + sizeOfActivity(row) +
    8 * (row.pieces.length + row.borrowed.length + row.addresses.length);
}

function lengthOf(text: string | null): number {
  return text === null ? 0 : text.length;
}

function lengthOfAll(texts: readonly string[]): number {
  return texts.reduce((sum, { length }) => sum + length + 1, 0);
}

/** Zero for an empty list or object, which the rows of a page share. */
function lengthAsJson(value: object | null): number {
  for (const _ in value) return JSON.stringify(value).length;
  return 0;
}

function sizeOfActivity(row: StoredTrace): number {
  let bytes = 11 * row.prompts.length + 6 * (row.resourceKeys?.length ?? 0);
  for (const field of TOTALS_FIELDS) {
    for (const { name, bins } of row[field]) {
      bytes += 48 + 3 * (name?.length ?? 0) + 3 * bins.length;
    }
  }
  for (const { name, nodes, edges } of row.graphs) {
    bytes += 36 + 3 * name.length;
    for (const [name, id] of nodes) bytes += 12 + 3 * (name.length + (id?.length ?? 0));
    for (const [from, to] of edges) bytes += 12 + 3 * (from.length + to.length);
  }
  return bytes;
}
