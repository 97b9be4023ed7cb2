// A stub is a span as it was sent, with holes where its large values were. The holes are cut by the
// shape of OTLP alone, so that stubs stay right whatever the rules learn about senders.
import { Buffer } from "node:buffer";
import protobuf from "protobufjs/minimal.js";
import { encodeRequest } from "../../otlp/encode.ts";
import { type EncodedSpan, SPAN_TAGS as TAG } from "../../otlp/encoded_span.ts";
import { WireReader } from "../../otlp/wire_reader.ts";
import { moveTimesToEnd } from "./event_times.ts";

/** A smaller value, list of values or set of events stays in the stub. */
const LARGE_BYTES = 160;
/** A span with more than this left, or with a larger resource and scope, is stored as one value. */
const MAX_STUB_BYTES = 32 * 1024;
const MAX_HOLES = 256;
/** Fewer events gain too little from being stored as a series. */
const MIN_SERIES = 8;
const MAX_KEY_BYTES = 256;
const KEY = 10, VALUE = 18, EVENT_NAME = 18, DOT = 0x2e;

export const HOLE_KINDS = ["attribute", "list", "events", "links", "span", "series"] as const;

/**
 * An `attribute` is one value. A `list` is a run of attributes that flatten a list, such as
 * `messages.0.role`. A `span` is a whole request with only this span in it. A `series` is many
 * events, with their times moved to the end.
 */
export type HoleKind = typeof HOLE_KINDS[number];

export interface Hole {
  kind: HoleKind;
  /** Where in the stub's bytes it belongs. */
  at: number;
  length: number;
  /**
   * What is known without loading it: an attribute's bytes up to its value, the common start of a
   * list's keys, or the events' names.
   */
  label: Uint8Array;
}

export interface Stub {
  open: boolean;
  /** Numbers of the block's origins. */
  resource: number;
  scope: number;
  /** Where its recipe is in the piece's text. The recipe makes the holes' bytes, one after another. */
  recipeAt: number;
  recipeLength: number;
  holes: Hole[];
  bytes: Uint8Array;
}

/**
 * A hole that is about to be cut. The bytes from `from` to `to` leave the span, and the last
 * `length` of them are the value.
 */
export interface Cut {
  kind: HoleKind;
  from: number;
  to: number;
  length: number;
  label: Uint8Array;
}

export interface SplitSpan {
  /** The bytes that the cuts refer to. */
  source: Uint8Array;
  cuts: Cut[];
  /** Set if the stub is something other than what is left of `source`. */
  stub?: Uint8Array;
}

const NO_LABEL = new Uint8Array();

/** Decides where a span's holes are. */
export function splitSpan(span: EncodedSpan): SplitSpan {
  const source = span.bytes;
  const isPlain = span.resource.byteLength + span.scope.byteLength <= MAX_STUB_BYTES;
  const cuts = isPlain && (source.length <= 2 * LARGE_BYTES ? [] : findCuts(span));
  if (cuts) return { source: withSeries(source, cuts), cuts };
  const request = encodeRequest([span]);
  const { length } = request;
  const stub = new protobuf.Writer().uint32(TAG.traceId).bytes(Uint8Array.fromHex(span.traceId))
    .uint32(TAG.spanId).bytes(Uint8Array.fromHex(span.spanId))
    .uint32(TAG.parentSpanId).bytes(Uint8Array.fromHex(span.parentSpanId ?? ""));
  for (const [tag, time] of [[TAG.start, span.start], [TAG.end, span.end]] as const) {
    stub.uint32(tag).fixed32(Number(time & 0xffffffffn)).fixed32(Number(time >> 32n));
  }
  const cut: Cut = { kind: "span", from: 0, to: length, length, label: NO_LABEL };
  return { source: request, cuts: [cut], stub: stub.finish() };
}

function withSeries(source: Uint8Array, cuts: readonly Cut[]): Uint8Array {
  const series = cuts.find(({ kind }) => kind === "series");
  if (series === undefined) return source;
  const copy = new Uint8Array(source);
  moveTimesToEnd(copy.subarray(series.from, series.to));
  return copy;
}

/**
 * Returns null if the span is encoded too unusually for holes, or would still leave too large a
 * stub.
 */
function findCuts(span: EncodedSpan): Cut[] | null {
  const source = span.bytes;
  const reader = new protobuf.Reader(source);
  const cuts: Cut[] = [];
  /** Encoders write all of a span's events in one run, and all of its links. */
  const begun: HoleKind[] = [];
  let attributes = 0;
  let run: Cut | undefined;
  const endRun = (): void => {
    if (run && (run.length = run.to - run.from) > LARGE_BYTES) cuts.push(run);
    run = undefined;
  };
  const beginRun = (kind: HoleKind, from: number, to: number, label: Uint8Array): void => {
    endRun();
    run = { kind, from, to, length: 0, label };
  };

  while (reader.pos < reader.len && cuts.length < MAX_HOLES) {
    const from = reader.pos;
    const tag = reader.tag();
    if (tag !== TAG.attribute && tag !== TAG.event && tag !== TAG.link) {
      endRun();
      reader.skipType(tag & 7, 0, tag >>> 3);
      continue;
    }
    const to = reader.size() + reader.pos;
    if (tag !== TAG.attribute) {
      const kind = tag === TAG.event ? "events" : "links";
      if (run?.kind === kind) run.to = to;
      else if (begun.includes(kind)) return null;
      else {
        begun.push(kind);
        beginRun(kind, from, to, NO_LABEL);
      }
      reader.pos = to;
      continue;
    }
    attributes++;
    if (reader.pos === to || source[reader.pos++] !== KEY) return null;
    const keyEnd = reader.size() + reader.pos;
    const listEnd = endOfListName(source, reader.pos, keyEnd);
    if (listEnd < 0) {
      endRun();
      const isLarge = to - keyEnd > LARGE_BYTES && keyEnd - from < MAX_KEY_BYTES;
      const valueAt = isLarge ? startOfValue(reader, keyEnd, to) : -1;
      if (isLarge && valueAt < 0) return null;
      const label = isLarge && source.subarray(from, valueAt);
      if (label) cuts.push({ kind: "attribute", from, to, length: to - valueAt, label });
    } else if (run?.kind === "list" && isAt(run.label, source, reader.pos, listEnd)) run.to = to;
    else beginRun("list", from, to, source.subarray(reader.pos, listEnd));
    reader.pos = to;
  }
  endRun();
  // Of two attributes with one key the last counts, and the holes do not say which that is.
  if (cuts.length >= MAX_HOLES || attributes !== span.attributes.size) return null;

  let stubBytes = source.length;
  for (const cut of cuts) {
    if (cut.kind === "events") {
      const names = eventNames(source.subarray(cut.from, cut.to));
      cut.label = Buffer.from(JSON.stringify(names));
      if (names.length >= MIN_SERIES) cut.kind = "series";
    }
    stubBytes += cut.label.length - (cut.to - cut.from);
  }
  return stubBytes <= MAX_STUB_BYTES ? cuts : null;
}

/** In a key such as `messages.0.role`, where `messages.` ends. Otherwise -1. */
function endOfListName(bytes: Uint8Array, from: number, to: number): number {
  if (to - from > MAX_KEY_BYTES) return -1;
  for (let at = from + 1; at < to; at++) {
    if (bytes[at] >= 0x30 && bytes[at] <= 0x39 && bytes[at - 1] === DOT) return at;
  }
  return -1;
}

function isAt(label: Uint8Array, bytes: Uint8Array, from: number, to: number): boolean {
  if (label.length !== to - from) return false;
  for (let at = 0; at < label.length; at++) if (label[at] !== bytes[from + at]) return false;
  return true;
}

/**
 * Where an attribute's text begins, or -1 if it is encoded unusually. The lengths in front of it
 * change as a conversation grows, so they stay in the stub.
 */
function startOfValue(reader: protobuf.Reader, keyEnd: number, to: number): number {
  reader.pos = keyEnd;
  if (reader.tag() !== VALUE || reader.size() + reader.pos !== to) return -1;
  const start = reader.pos;
  return (reader.tag() & 7) === 2 && reader.size() + reader.pos === to ? reader.pos : start;
}

function eventNames(events: Uint8Array): string[] {
  const names: string[] = [];
  for (const reader = new WireReader(events); reader.more;) {
    reader.tag();
    const outer = reader.enter();
    let name = "";
    while (reader.more) {
      const tag = reader.tag();
      if (tag === EVENT_NAME) name = reader.name();
      else reader.skipField(tag);
    }
    reader.leave(outer);
    names.push(name);
  }
  return names;
}

/** `previousEnd` is where the recipe of the piece's previous span ends. */
export function writeStub(
  writer: protobuf.Writer,
  { source, cuts, stub }: SplitSpan,
  place: Omit<Stub, "holes" | "bytes">,
  previousEnd: number,
): void {
  writer.uint32(cuts.length * 2 + Number(place.open)).uint32(place.resource).uint32(place.scope);
  if (cuts.length > 0) writer.uint32(place.recipeAt - previousEnd).uint32(place.recipeLength);
  let end = 0;
  let left = source.length;
  for (const { kind, from, to, length, label } of cuts) {
    writer.uint32(HOLE_KINDS.indexOf(kind)).uint32(from - end).bytes(label).uint32(length);
    left -= to - from;
    end = to;
  }
  if (stub || cuts.length === 0) return void writer.bytes(stub ?? source);
  writer.uint32(left);
  end = 0;
  for (const { from, to } of cuts) {
    if (from > end) writer.raw(source.subarray(end, from));
    end = to;
  }
  writer.raw(source.subarray(end));
}

/** The stubs of one piece. They share the memory of `bytes`. */
export function readStubs(bytes: Uint8Array): Stub[] {
  const stubs: Stub[] = [];
  const reader = new protobuf.Reader(bytes);
  for (let previousEnd = 0; reader.pos < reader.len;) {
    const head = reader.uint32();
    const resource = reader.uint32();
    const scope = reader.uint32();
    const recipeAt = head > 1 ? previousEnd + reader.uint32() : previousEnd;
    const recipeLength = head > 1 ? reader.uint32() : 0;
    previousEnd = recipeAt + recipeLength;
    const holes: Hole[] = [];
    for (let at = 0; holes.length < head >> 1;) {
      const kind = HOLE_KINDS[reader.uint32()];
      holes.push({
        kind,
        at: at += reader.uint32(),
        label: reader.bytes(),
        length: reader.uint32(),
      });
    }
    const open = head % 2 === 1;
    stubs.push({ open, resource, scope, recipeAt, recipeLength, holes, bytes: reader.bytes() });
  }
  return stubs;
}
