import { isUnchanging, type Message, nodestepShape } from "../langchain/shapes.ts";
import { describeError } from "../warn.ts";
import { type Capture, cleanText } from "./capture.ts";
import { knownSecretsVersion, refreshSecretVariables } from "./known_secrets.ts";
import { groupPiece, literalPiece, type Piece, stringPiece } from "./piece.ts";
import { MappedList, toPlain, Tuple } from "./plain.ts";
import { reading } from "./reading.ts";
import { isSecretField } from "./secret_names.ts";
import { isSecretItem, nameOfValue } from "./secrets/pairs.ts";
import { REDACTED } from "./secrets.ts";
import { ELLIPSIS, shorten, shortenText } from "./shorten.ts";

/** A recorded value, and whether some of it was left out. */
export interface Encoded {
  text: string;
  partial: boolean;
}

const MAX_DEPTH = 64;
/** Bounds the work on a huge or heavily shared value, as a multiple of the size limit. */
const MAX_WORK_FACTOR = 128;
/** What any value, and an object besides, count as towards that bound, in characters. */
const VALUE_WORK = 8;
const OBJECT_WORK = 128;
/** Read past the limit, so that a secret across the cut is still recognised. */
const MASK_MARGIN = 4096;
const NULL = literalPiece("null");
const SECRET = stringPiece(REDACTED);
const SKIPPED = stringPiece(ELLIPSIS, true);

/** Any value as valid, masked JSON within the size limit. */
export function encodeJson(value: unknown, key: string, capture: Capture): Encoded {
  return encodePiece(value, key, capture);
}

/** A value as it was at one moment, to be recorded later as part of another. */
export class Snapshot {
  readonly piece: Piece;

  constructor(value: unknown, key: string, capture: Capture) {
    this.piece = encodePiece(value, key, capture);
  }
}

function encodePiece(value: unknown, key: string, capture: Capture): Piece {
  if (capture.maskSecrets) refreshSecretVariables();
  return reading(() => shorten(new Encoder(capture).piece(value, key), capture.maxValueBytes));
}

/** Plain text, masked and within the size limit. */
export function encodeText(value: string, key: string, capture: Capture): Encoded {
  if (capture.maskSecrets) refreshSecretVariables();
  const head = value.slice(0, capture.maxValueBytes + MASK_MARGIN);
  const whole = cleanText(head, key, capture) + (head.length < value.length ? ELLIPSIS : "");
  const text = shortenText(whole, capture.maxValueBytes);
  return { text, partial: head.length < value.length || text !== whole };
}

interface CachedMessage {
  capture: Capture;
  secretsVersion: number;
  id: unknown;
  content: unknown;
  piece: Piece;
}
type Convert = (item: never) => unknown;

/** A conversation is recorded many times in a run; each message is encoded once for each shape. */
const messageCaches = new WeakMap<Convert, WeakMap<object, CachedMessage>>();

class Encoder {
  readonly #capture: Capture;
  readonly #ancestors: object[] = [];
  #workLeft: number;

  constructor(capture: Capture) {
    this.#capture = capture;
    this.#workLeft = capture.maxValueBytes * MAX_WORK_FACTOR;
  }

  piece(value: unknown, key: string, convert?: Convert): Piece {
    this.#workLeft -= VALUE_WORK;
    if (convert && Object(value) !== value) value = convert(value as never);
    else if (convert) return this.#object(value as object, key, convert);
    switch (typeof value) {
      case "string":
        return this.#string(value, key);
      case "number":
        return Number.isFinite(value) ? literalPiece(String(value)) : NULL;
      case "boolean":
        return literalPiece(String(value));
      case "function":
        return stringPiece("[Function]");
      case "object":
        return value === null ? NULL : this.#object(value, key, nodestepShape);
      default:
        return value === undefined ? NULL : this.#string(String(value), key);
    }
  }

  #string(value: string, key: string): Piece {
    const limit = this.#capture.maxValueBytes;
    this.#workLeft -= Math.min(value.length, limit);
    if (value.length <= limit) return stringPiece(cleanText(value, key, this.#capture));
    const { text, partial } = encodeText(value, key, this.#capture);
    return stringPiece(text, partial);
  }

  #object(value: object, key: string, convert: Convert): Piece {
    if (this.#ancestors.includes(value)) return stringPiece("[Circular]");
    if (this.#ancestors.length >= MAX_DEPTH || this.#workLeft < 0) return SKIPPED;
    this.#workLeft -= OBJECT_WORK;
    this.#ancestors.push(value);
    try {
      return isUnchanging(value)
        ? this.#message(value, key, convert)
        : this.#converted(convert(value as never), key);
    } catch (error) {
      return this.#unreadable(error, key);
    } finally {
      this.#ancestors.pop();
    }
  }

  #message(message: Message, key: string, convert: Convert): Piece {
    let cache = messageCaches.get(convert);
    if (!cache) messageCaches.set(convert, cache = new WeakMap());
    const { id, content } = message;
    const capture = this.#capture;
    const secretsVersion = knownSecretsVersion();
    const cached = cache.get(message);
    if (
      cached?.capture === capture && cached.secretsVersion === secretsVersion && cached.id === id &&
      cached.content === content
    ) {
      return cached.piece;
    }
    const piece = this.#converted(convert(message as never), key);
    if (!piece.partial) cache.set(message, { capture, secretsVersion, id, content, piece });
    return piece;
  }

  #converted(value: unknown, key: string): Piece {
    if (typeof value !== "object" || value === null) return this.piece(value, key);
    if (Array.isArray(value)) return this.#list(value, key);
    if (value instanceof Snapshot) return value.piece;
    if (value instanceof MappedList) return this.#list(value.items, key, value.convert);
    if (value instanceof Tuple) {
      return groupPiece("tuple", value.items.map((item) => this.piece(item, key)), false);
    }
    const { toJSON } = value as { toJSON?: unknown };
    let plain = Object.getPrototypeOf(value) === Object.prototype
      ? value
      : toPlain(value, this.#capture.maxValueBytes);
    if (plain === value && typeof toJSON === "function") plain = toJSON.call(value);
    return plain === value
      ? this.#record(value as Record<string, unknown>)
      : this.piece(plain, key);
  }

  /** Reads from the newest item back, and stops where nothing older could be kept. */
  #list(items: readonly unknown[], key: string, convert?: Convert): Piece {
    const members: Piece[] = [];
    let room = this.#capture.maxValueBytes;
    for (let i = items.length - 1; i >= 0 && room >= 0; i--) {
      const isSecret = !convert && this.#capture.maskSecrets && isSecretItem(items, i, key);
      const member = isSecret ? SECRET : this.piece(items[i], key, convert);
      members.push(member);
      room -= member.bytes + 1;
      if (this.#workLeft < 0) break;
    }
    return groupPiece("list", members.reverse(), members.length < items.length);
  }

  #record(record: Record<string, unknown>): Piece {
    const members: Piece[] = [];
    const labels: Piece[] = [];
    let room = this.#capture.maxValueBytes;
    for (const key of Object.keys(record)) {
      if (room < 0) return groupPiece("object", members, true, labels);
      const member = this.#field(record, key);
      if (!member) continue;
      const label = this.#label(key);
      members.push(member);
      labels.push(label);
      room -= label.bytes + 2;
    }
    return groupPiece("object", members, false, labels);
  }

  #label(key: string): Piece {
    // A key can be data too, such as a token, an address or a name that a table is keyed by.
    const name = /^[a-z_][A-Za-z_]{0,19}$/.test(key) ? key : cleanText(key, "", this.#capture);
    return literalPiece(`${JSON.stringify(name)}:`);
  }

  #field(record: Record<string, unknown>, key: string): Piece | undefined {
    try {
      const value = record[key];
      if (value === undefined) return undefined;
      const isSecret = isSecretField(nameOfValue(key, (name) => record[name]), value);
      if (isSecret && this.#capture.maskSecrets) return SECRET;
      return this.#workLeft < 0 && typeof value === "string" && value.length > 64
        ? SKIPPED
        : this.piece(value, key);
    } catch (error) {
      return this.#unreadable(error, key);
    }
  }

  #unreadable(error: unknown, key: string): Piece {
    return this.#string(`[Unreadable: ${describeError(error).text}]`, key);
  }
}
