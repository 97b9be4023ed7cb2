// The part of HTTP/2 that a gRPC server needs. `Deno.serve` cannot send trailers, and Deno 2.9.6's
// node:http2 ends the whole process now and then when a client leaves.
import { Buffer } from "node:buffer";
import * as errors from "./errors.ts";
import { ConnectionError, StreamError } from "./errors.ts";
import {
  encodeFields,
  fieldDecoder,
  type Fields,
  isRegularField,
  requestHeaders,
} from "./fields.ts";
import * as frames from "./frames.ts";
import { encodeFrame, type Frame, MAX_31_BITS, words } from "./frames.ts";
import { Stream, STREAM_WINDOW_BYTES } from "./stream.ts";

// The ids of settings.
const ENABLE_PUSH = 2;
const MAX_CONCURRENT_STREAMS = 3;
const INITIAL_WINDOW_SIZE = 4;
const MAX_FRAME_SIZE = 5;

const SETTING_RANGES = new Map([
  [ENABLE_PUSH, [0, 1]],
  [INITIAL_WINDOW_SIZE, [0, MAX_31_BITS]],
  [MAX_FRAME_SIZE, [frames.MAX_PAYLOAD_BYTES, 2 ** 24 - 1]],
]);
const DEFAULT_WINDOW_BYTES = 65_535;

/** A client queues any further requests. */
const STREAMS_AT_ONCE = 100;
const REMEMBERED_RESETS = 10 * STREAMS_AT_ONCE;
/** This window reopens as soon as bytes arrive, so a request that has to wait blocks no other. */
const CONNECTION_WINDOW_BYTES = 16 * STREAM_WINDOW_BYTES;
const MAX_FIELD_BYTES = 16 * 1024;
/** How long a client has to read the last answers. Closing at once could discard them. */
const LINGER_MS = 1000;

export interface Answer {
  /** The headers must fit in one frame, and so must the trailers. */
  headers: Fields;
  body?: { bytes: Uint8Array; trailers: Fields };
}

export type Handler = (
  headers: ReadonlyMap<string, string>,
  body: AsyncIterator<Buffer>,
) => Promise<Answer>;

export class Connection {
  /** A stream stays here until its handler ends, so a client cannot get past the limit by resets. */
  readonly #streams = new Map<number, Stream>();
  readonly #decodeFields = fieldDecoder();
  readonly #answering = new Set<Promise<void>>();
  /** The streams that this side reset last. Frames may still be on their way for them. */
  readonly #recentResets = new Set<number>();
  /** The HEADERS frame whose block continues in the next frame. */
  #unfinished: Frame | undefined;
  /** The last stream that the client opened, and the last one that was given to the handler. */
  #lastOpenedId = 0;
  #lastHandledId = 0;
  #isGoingAway = false;
  #receivedBytes = 0;
  #sendWindow = DEFAULT_WINDOW_BYTES;
  #streamSendWindow = DEFAULT_WINDOW_BYTES;
  #windowChange = Promise.withResolvers<void>();
  #output: Uint8Array[] = [];
  #written: Promise<void> = Promise.resolve();

  constructor(private readonly socket: Deno.Conn, private readonly handler: Handler) {}

  /**
   * Resolves when the client has gone or has broken the protocol. The caller closes the socket.
   *
   * @throws {NotHttp2Error} before anything is written.
   */
  async serve(): Promise<void> {
    let isFirst = true;
    try {
      for await (const frame of frames.readFrames(this.socket)) {
        if (isFirst) this.#sendPreface(frame);
        isFirst = false;
        try {
          this.#take(frame);
        } catch (error) {
          if (!(error instanceof StreamError)) throw error;
          this.#sendReset(frame.streamId, error.code);
        }
        // A client that does not read must not make the answers pile up.
        await this.#written;
      }
    } catch (error) {
      if (error instanceof errors.NotHttp2Error) throw error;
      // Any other error comes from the socket, so there is nobody left to tell.
      if (error instanceof ConnectionError) {
        const reason = Buffer.from(error.message);
        this.#send(
          frames.GOAWAY,
          0,
          0,
          Buffer.concat([words(this.#lastHandledId, error.code), reason]),
        );
      }
    } finally {
      for (const stream of this.#streams.values()) this.#reset(stream);
    }
    await Promise.all([this.#written, ...this.#answering]);
  }

  /** Finishes the requests under way. GOAWAY tells the client to send any later ones again. */
  async drain(): Promise<void> {
    this.#isGoingAway = true;
    this.#send(frames.GOAWAY, 0, 0, words(this.#lastHandledId, errors.NO_ERROR));
    await Promise.all(this.#answering);
    await this.#written;
    await this.socket.closeWrite().catch(() => {});
    Deno.unrefTimer(setTimeout(() => this.socket[Symbol.dispose](), LINGER_MS));
  }

  #sendPreface(first: Frame): void {
    const settings = frames.encodeSettings([
      [MAX_CONCURRENT_STREAMS, STREAMS_AT_ONCE],
      [INITIAL_WINDOW_SIZE, STREAM_WINDOW_BYTES],
    ]);
    this.#send(frames.SETTINGS, 0, 0, settings);
    this.#send(frames.WINDOW_UPDATE, 0, 0, words(CONNECTION_WINDOW_BYTES - DEFAULT_WINDOW_BYTES));
    if (first.type !== frames.SETTINGS) {
      throw new ConnectionError("The first frame must be SETTINGS.");
    }
  }

  /** Frames of unknown types are ignored. */
  #take(frame: Frame): void {
    const { type, flags, streamId, payload } = frame;
    frames.checkFrame(frame);
    if (this.#unfinished?.streamId !== (type === frames.CONTINUATION ? streamId : undefined)) {
      throw new ConnectionError("A CONTINUATION frame is missing or out of place.");
    }
    switch (type) {
      case frames.DATA:
        return this.#takeData(frame);
      case frames.HEADERS:
      case frames.CONTINUATION:
        return this.#takeFields(frame);
      case frames.PRIORITY:
        if (frames.dependsOnItself(frame)) throw new ConnectionError("A stream depends on itself.");
        return;
      case frames.RST_STREAM:
        return this.#reset(this.#streamOf(streamId));
      case frames.SETTINGS:
        return flags & frames.ACK ? undefined : this.#takeSettings(payload);
      case frames.PING:
        return flags & frames.ACK ? undefined : this.#send(type, frames.ACK, 0, payload);
      case frames.WINDOW_UPDATE:
        return this.#widenWindow(streamId, payload.readUInt32BE() & MAX_31_BITS);
    }
  }

  /** Returns undefined for a stream that is over, and throws for one that was never opened. */
  #streamOf(id: number): Stream | undefined {
    if (id % 2 === 1 && id <= this.#lastOpenedId) return this.#streams.get(id);
    throw new ConnectionError(`The stream ${id} has not been opened.`);
  }

  /** The stream that more of a request is for. Returns undefined if that has to be ignored. */
  #receiving(id: number): Stream | undefined {
    const stream = this.#streamOf(id);
    if (stream?.state === "open") return stream;
    if (!this.#recentResets.has(id)) throw new StreamError(errors.STREAM_CLOSED);
  }

  #takeData(frame: Frame): void {
    const content = frames.contentOf(frame);
    // Data counts against the connection's window even when its stream is over.
    this.#receivedBytes += frame.payload.length;
    if (this.#receivedBytes >= CONNECTION_WINDOW_BYTES / 4) {
      this.#send(frames.WINDOW_UPDATE, 0, 0, words(this.#receivedBytes));
      this.#receivedBytes = 0;
    }
    const stream = this.#receiving(frame.streamId);
    stream?.receive(content, frame.payload.length);
    if (frame.flags & frames.END_STREAM) stream?.end();
  }

  #takeFields(frame: Frame): void {
    const first = this.#unfinished ?? frame;
    const parts = first === frame ? [frames.contentOf(frame)] : [first.payload, frame.payload];
    if (first === frame && frames.dependsOnItself(frame)) {
      throw new ConnectionError("A stream depends on itself.");
    }
    const payload = Buffer.concat(parts);
    if (payload.length > MAX_FIELD_BYTES) throw new ConnectionError("The headers are over 16 KiB.");
    this.#unfinished = frame.flags & frames.END_HEADERS ? undefined : { ...first, payload };
    if (this.#unfinished) return;

    const { streamId: id, flags } = first;
    const fields = this.#decodeFields(payload);
    const isLast = flags & frames.END_STREAM;
    if (id % 2 === 1 && id > this.#lastOpenedId) {
      this.#lastOpenedId = id;
      const stream = this.#open(id, requestHeaders(fields));
      if (isLast) stream.end();
    } else if (this.#streams.has(id) || this.#recentResets.has(id)) {
      const stream = this.#receiving(id);
      // A second block holds trailers, which must end the request.
      if (stream && !(isLast && fields.every(isRegularField))) throw new StreamError();
      stream?.end();
    } else throw new ConnectionError(`A new request cannot use the stream ${id}.`);
  }

  #takeSettings(payload: Buffer): void {
    for (const [id, value] of frames.readSettings(payload)) {
      const [min, max] = SETTING_RANGES.get(id) ?? [value, value];
      if (value < min || value > max) {
        const code = id === INITIAL_WINDOW_SIZE ? errors.FLOW_CONTROL_ERROR : errors.PROTOCOL_ERROR;
        throw new ConnectionError(`The setting ${id} cannot be ${value}.`, code);
      }
      if (id === INITIAL_WINDOW_SIZE) this.#streamSendWindow = value;
    }
    if (this.#streams.values().some((stream) => this.#sendWindowOf(stream) > MAX_31_BITS)) {
      throw new ConnectionError("A window is too large.", errors.FLOW_CONTROL_ERROR);
    }
    this.#send(frames.SETTINGS, frames.ACK, 0);
    this.#wakeAnswers();
  }

  #widenWindow(id: number, bytes: number): void {
    if (bytes === 0) throw new ConnectionError("A window cannot grow by 0 bytes.");
    if (id === 0 && (this.#sendWindow += bytes) > MAX_31_BITS) {
      throw new ConnectionError("A window is too large.", errors.FLOW_CONTROL_ERROR);
    }
    const stream = id === 0 ? undefined : this.#streamOf(id);
    if (stream && stream.state !== "reset") {
      stream.extraSendWindow += bytes;
      if (this.#sendWindowOf(stream) > MAX_31_BITS) {
        throw new StreamError(errors.FLOW_CONTROL_ERROR);
      }
    }
    this.#wakeAnswers();
  }

  #sendWindowOf(stream: Stream): number {
    return this.#streamSendWindow + stream.extraSendWindow;
  }

  #reset(stream: Stream | undefined): void {
    stream?.reset();
    this.#wakeAnswers();
  }

  #sendReset(id: number, code: number): void {
    this.#send(frames.RST_STREAM, 0, id, words(code));
    this.#reset(this.#streams.get(id));
    if (this.#recentResets.add(id).size > REMEMBERED_RESETS) {
      this.#recentResets.delete(this.#recentResets.values().next().value!);
    }
  }

  #wakeAnswers(): void {
    this.#windowChange.resolve();
    this.#windowChange = Promise.withResolvers();
  }

  #open(id: number, headers: ReadonlyMap<string, string>): Stream {
    if (this.#isGoingAway || this.#streams.size >= STREAMS_AT_ONCE) {
      throw new StreamError(errors.REFUSED_STREAM);
    }
    this.#lastHandledId = id;
    const length = headers.get("content-length");
    const stream = new Stream(
      (bytes) => this.#send(frames.WINDOW_UPDATE, 0, id, words(bytes)),
      length === undefined ? undefined : Number(length),
    );
    this.#streams.set(id, stream);
    const answered: Promise<void> = this.handler(headers, stream.read())
      .then((answer) => this.#answer(id, stream, answer))
      .catch(console.error)
      .finally(() => {
        // The answer is complete, so the client can stop sending its request.
        if (stream.state === "open") this.#sendReset(id, errors.NO_ERROR);
        stream.reset();
        this.#streams.delete(id);
        this.#answering.delete(answered);
      });
    this.#answering.add(answered);
    return stream;
  }

  async #answer(id: number, stream: Stream, { headers, body }: Answer): Promise<void> {
    const isWanted = (): boolean => stream.state !== "reset";
    const sendFields = (fields: Fields, flags: number): void => {
      if (!isWanted()) return;
      this.#send(frames.HEADERS, frames.END_HEADERS | flags, id, encodeFields(fields));
    };
    if (body === undefined) return sendFields(headers, frames.END_STREAM);
    sendFields(headers, 0);
    for (let rest = body.bytes; rest.length > 0 && isWanted();) {
      const window = Math.min(this.#sendWindow, this.#sendWindowOf(stream));
      const size = Math.min(rest.length, window, frames.MAX_PAYLOAD_BYTES);
      if (size <= 0) {
        await this.#windowChange.promise;
        continue;
      }
      this.#send(frames.DATA, 0, id, rest.subarray(0, size));
      this.#sendWindow -= size;
      stream.extraSendWindow -= size;
      rest = rest.subarray(size);
    }
    sendFields(body.trailers, frames.END_STREAM);
  }

  /**
   * Frames that are queued in the same turn share one write. A failed write is ignored here,
   * because the next read of the socket fails too.
   */
  #send(...frame: Parameters<typeof encodeFrame>): void {
    if (this.#output.push(encodeFrame(...frame)) > 1) return;
    this.#written = this.#written.then(async () => {
      const bytes = Buffer.concat(this.#output.splice(0));
      for (let at = 0; at < bytes.length;) at += await this.socket.write(bytes.subarray(at));
    }).catch(() => {});
  }
}
