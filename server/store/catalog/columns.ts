// Rows are stored a column at a time, so that a search reads only the fields that it tests.
import { Buffer } from "node:buffer";
import protobuf from "protobufjs/minimal.js";
import type { Totals } from "../../../model/trace/totals.ts";
import { readTotals, writeTotals } from "./totals_column.ts";

/** A column has at most this many values, so a byte can name each of them. */
export const MAX_ROWS = 256;

const DICTIONARY = 0, DOUBLES = 1, INTEGERS = 2, TOTALS = 3;
const UTF8 = new TextDecoder();

/** Gives the value in a row. */
export type Column = (slot: number) => unknown;

/**
 * Columns are stored with their names, so a later version may add and drop some. Those that are
 * also among `totalsNames` hold lists of totals.
 */
export function writeColumns<Row>(
  rows: readonly Row[],
  names: readonly (keyof Row & string)[],
  totalsNames: readonly (keyof Row & string)[] = [],
): Uint8Array {
  const writer = new protobuf.Writer();
  // One array serves every column. V8 would give each its own kind of elements, and then compile
  // the functions below again for every page.
  const values = new Array<unknown>(rows.length).fill(undefined);
  for (const name of names) {
    let [isNumeric, isConstant] = [true, true];
    for (let slot = 0; slot < rows.length; slot++) {
      const value = values[slot] = rows[slot][name];
      isNumeric &&= value === null || typeof value === "number";
      isConstant &&= value === values[0];
    }
    writer.string(name).fork();
    if (totalsNames.includes(name)) writeTotals(writer.uint32(TOTALS), values as Totals[][]);
    else if (isConstant) writeDistinct(writer, [values[0]]);
    else if (isNumeric) writeNumbers(writer, values as (number | null)[]);
    else writeDictionary(writer, values);
    writer.ldelim();
  }
  return writer.finish();
}

/** Each distinct value once, as JSON, and unless there is only one, a byte for each row. */
function writeDictionary(writer: protobuf.Writer, values: readonly unknown[]): void {
  // Most lists have one item or none, and are told apart by that item without any JSON.
  const [byItem, byJson] = [new Map<unknown, number>(), new Map<unknown, number>()];
  const distinct: unknown[] = [];
  const indexes = new Uint8Array(values.length);
  for (let slot = 0; slot < values.length; slot++) {
    const value = values[slot];
    if (slot > 0 && value === values[slot - 1]) {
      indexes[slot] = indexes[slot - 1];
      continue;
    }
    const item = Array.isArray(value) && value.length <= 1 ? value.at(0) : value;
    const isPlain = typeof item !== "object" || item === null;
    const [numbers, key] = isPlain ? [byItem, item] : [byJson, JSON.stringify(value)];
    let number = numbers.get(key);
    if (number === undefined) numbers.set(key, number = distinct.push(value) - 1);
    indexes[slot] = number;
  }
  writeDistinct(writer, distinct);
  if (distinct.length > 1) writer.raw(indexes);
}

function writeDistinct(writer: protobuf.Writer, distinct: readonly unknown[]): void {
  writer.uint32(DICTIONARY).bytes(Buffer.from(JSON.stringify(distinct)));
}

/** Whole numbers take as few bytes as their range needs, with zero standing for null. */
function writeNumbers(writer: protobuf.Writer, values: readonly (number | null)[]): void {
  let [least, most, areWhole] = [Infinity, -Infinity, true];
  for (const value of values) {
    if (value === null) continue;
    least = Math.min(least, value);
    most = Math.max(most, value);
    areWhole &&= Number.isSafeInteger(value);
  }
  const base = least - 1;
  const range = most - base;
  if (range >= 2 ** 32 || !areWhole) {
    writer.uint32(DOUBLES);
    for (const value of values) writer.double(value ?? NaN);
    return;
  }
  const width = range < 2 ** 8 ? 1 : range < 2 ** 16 ? 2 : 4;
  const bytes = new Uint8Array(values.length * width);
  for (let at = 0; at < bytes.length; at++) {
    bytes[at] = (values[at / width | 0] ?? base) - base >>> at % width * 8;
  }
  writer.uint32(INTEGERS).double(base).uint32(width).raw(bytes);
}

/** The columns in some bytes, each decoded when it is first asked for. */
export class Columns {
  readonly #bytes: Uint8Array;

  constructor({ buffer, byteOffset, length }: Uint8Array) {
    // A reader of a `Buffer` makes V8 discard its compiled code for every reader, also ingest's.
    this.#bytes = new Uint8Array(buffer, byteOffset, length);
  }

  find(name: string): Column | undefined {
    const bytes = this.#bytes;
    for (const reader = new protobuf.Reader(bytes); reader.pos < reader.len;) {
      let isWanted = reader.uint32() === name.length;
      const nameEnd = reader.pos + bytes[reader.pos - 1];
      for (let at = 0; isWanted && at < name.length; at++) {
        isWanted = bytes[reader.pos + at] === name.charCodeAt(at);
      }
      reader.pos = nameEnd;
      const end = reader.uint32() + reader.pos;
      if (isWanted) return this.#decode(reader, end);
      reader.pos = end;
    }
  }

  #decode(reader: protobuf.Reader, end: number): Column {
    const bytes = this.#bytes;
    const encoding = reader.uint32();
    if (encoding === TOTALS) return readTotals(reader, end);
    if (encoding === DICTIONARY) {
      const at = reader.uint32() + reader.pos;
      const distinct: unknown[] = JSON.parse(UTF8.decode(bytes.subarray(reader.pos, at)));
      return at === end ? () => distinct[0] : (slot) => distinct[bytes[at + slot]];
    }
    const [base, width] = encoding === INTEGERS ? [reader.double(), reader.uint32()] : [0, 8];
    const view = new DataView(bytes.buffer, bytes.byteOffset + reader.pos, end - reader.pos);
    if (encoding === DOUBLES) {
      return (slot) => {
        const value = view.getFloat64(slot * 8, true);
        return Number.isNaN(value) ? null : value;
      };
    }
    return (slot) => {
      const offset = width === 1
        ? view.getUint8(slot)
        : width === 2
        ? view.getUint16(slot * 2, true)
        : view.getUint32(slot * 4, true);
      return offset === 0 ? null : base + offset;
    };
  }
}
