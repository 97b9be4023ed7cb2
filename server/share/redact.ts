// Removes what the user chose from the lines of an export. Everything else in a shared file is made
// from the redacted lines, so no title, summary or label can reveal what was removed.
import { SERVICE_NAME } from "../../model/conventions/open_telemetry.ts";
import { type Note, NOTE_LIMITS } from "../../model/notes/notes.ts";
import type { BareSpan, BareValue } from "../../model/share/bare_span.ts";
import { type Part, ShareError, type ShareRequest } from "../../model/share/request.ts";
import { cut } from "../../model/text/compact.ts";
import {
  asArray,
  asRecord,
  type JsonRecord,
  parseJson,
  stringifyJson,
} from "../../model/text/json.ts";
import { noteId } from "../store/notes/notes_keys.ts";
import { Masker } from "./masker.ts";

const IDS = ["traceId", "spanId", "parentSpanId"];
const BARE_FIELDS = [...IDS, "name", "kind", "startTimeUnixNano", "endTimeUnixNano"];
/** A mask that could be part of an id. A shorter one would be found in ids by chance. */
const ID_PART = /^[\da-f]{8,}$/i;
const BYTES_START = "data:;base64,";

export class Redactor {
  readonly masker: Masker;
  readonly #leftOut: Set<Part>;
  readonly #idParts: string[];
  readonly #scopes: unknown[] = [];

  constructor({ masks, leaveOut }: Pick<ShareRequest, "masks" | "leaveOut">) {
    const implied: Part[] = leaveOut.includes("content") ? ["files", "logs", "resource"] : [];
    this.#leftOut = new Set([...leaveOut, ...implied]);
    this.masker = new Masker(masks, this.#leftOut.has("files"));
    this.#idParts = masks.filter((mask) => ID_PART.test(mask)).map((mask) => mask.toLowerCase());
  }

  /**
   * A line of spans or of logs, or null if nothing is left of it. Notes are for `notes`.
   *
   * @param bare By span id, when the content is left out.
   */
  line(line: JsonRecord, bare?: ReadonlyMap<string, BareSpan>): JsonRecord | null {
    if (line.annotations || (line.resourceLogs && this.#leftOut.has("logs"))) return null;
    for (const group of Object.values(line).flatMap(recordsIn)) {
      if (this.#leftOut.has("resource")) {
        const { attributes } = asRecord(group.resource);
        const service = recordsIn(attributes).filter(({ key }) => key === SERVICE_NAME);
        group.resource = { attributes: service };
        delete group.schemaUrl;
      }
      if (!bare) continue;
      group.scopeSpans = recordsIn(group.scopeSpans).map(({ scope, spans }) => ({
        scope: { name: this.#scopeNumber(asRecord(scope).name) },
        // A span that has come since the others were read is not in the file.
        spans: recordsIn(spans).filter(({ spanId }) => bare.has(spanId as string))
          .map((span) => restate(span, bare.get(span.spanId as string)!)),
      }));
    }
    return this.#masked(line, "") as JsonRecord;
  }

  notes(notes: readonly Note[]): Note[] {
    if (this.#leftOut.has("notes")) return [];
    const masked = <Text extends string | null>(text: Text, limit: number = NOTE_LIMITS.word) =>
      (text && cut(this.masker.mask(text), limit)) as Text;
    const isBare = this.#leftOut.has("content");
    const redacted = notes.map(({ traceId, spanId, createdAt, isVote, ...note }) => {
      const metadata = isBare ? "null" : this.masker.mask(stringifyJson(note.metadata));
      const score = String(note.score);
      const content = {
        ...{ spanId, createdAt, isVote },
        name: masked(note.name),
        score: note.score === null || masked(score) === score ? note.score : null,
        label: masked(note.label),
        comment: isBare ? null : masked(note.comment, NOTE_LIMITS.comment),
        tags: [...new Set(note.tags.map((tag) => masked(tag)))],
        target: masked(note.target),
        source: masked(note.source),
        author: masked(note.author),
        metadata: metadata.length <= NOTE_LIMITS.metadata &&
            parseJson(metadata) as JsonRecord || null,
      };
      // The old id is a hash of what was said, against which a guess could be checked.
      return { ...content, traceId, id: noteId(content) };
    });
    const saysSomething = ({ score, label, comment, tags }: Note): boolean =>
      !isBare || (score ?? label ?? comment ?? tags.at(0)) !== undefined;
    return [...new Map(redacted.filter(saysSomething).map((note) => [note.id, note])).values()];
  }

  /** Masks every text except ids and times, so a field that OTLP adds later is masked too. */
  #masked(value: unknown, field: string): unknown {
    if (typeof value === "string") {
      if (IDS.includes(field)) return this.#checkedId(value);
      return /timeUnixNano$/i.test(field) ? value : this.masker.mask(value);
    }
    if (Array.isArray(value)) return value.map((item) => this.#masked(item, field));
    if (typeof value !== "object" || value === null) return value;
    const { intValue, doubleValue, bytesValue } = value as JsonRecord;
    const scalar = bytesValue ? BYTES_START + bytesValue : intValue ?? doubleValue;
    if (scalar !== undefined) {
      const stringValue = this.masker.mask(String(scalar));
      return stringValue === String(scalar) ? value : { stringValue };
    }
    return Object.fromEntries(
      Object.entries(value).map(([field, item]) => [field, this.#masked(item, field)]),
    );
  }

  /**
   * Replaces a scope's name with a number. With the real name, the SDK's convention would misread
   * the attributes that were left out.
   */
  #scopeNumber(name: unknown): string {
    return `scope ${this.#scopes.indexOf(name) + 1 || this.#scopes.push(name)}`;
  }

  #checkedId(id: string): string {
    const part = this.#idParts.find((part) => id.includes(part));
    if (part === undefined) return id;
    throw new ShareError(`Cannot mask "${part}": it is in an id that ties the spans together.`);
  }
}

function recordsIn(list: unknown): JsonRecord[] {
  return asArray(list).map(asRecord);
}

function restate(span: JsonRecord, { attributes, status }: BareSpan): JsonRecord {
  return {
    ...Object.fromEntries(BARE_FIELDS.map((field) => [field, span[field]])),
    attributes: attributes.map(([key, value]) => ({ key, value: toAnyValue(value) })),
    status,
  };
}

function toAnyValue(value: BareValue): JsonRecord {
  if (typeof value === "string") return { stringValue: value };
  if (typeof value === "boolean") return { boolValue: value };
  return Number.isSafeInteger(value) ? { intValue: String(value) } : { doubleValue: value };
}
