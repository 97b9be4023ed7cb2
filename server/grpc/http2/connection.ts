// The part of HTTP/2 that a gRPC server needs. `Deno.serve` cannot send trailers, and Deno 2.9.6's
// node:http2 ends the whole process now and then when a client leaves.
import { Buffer } from "node:buffer";
import { encodeFields, fieldDecoder, type Fields } from "./fields.ts";
import * as frames from "./frames.ts";
import { encodeFrame, type Frame, ProtocolError, words } from "./frames.ts";
import { Stream, STREAM_WINDOW_BYTES } from "./stream.ts";

const MAX_CONCURRENT_STREAMS = 3;
const INITIAL_WINDOW_SIZE = 4;
const NO_ERROR = 0;
const PROTOCOL_ERROR = 1;
const REFUSED_STREAM = 7;
const DEFAULT_WINDOW_BYTES = 65_535;

/** A client queues the rest. */
const STREAMS_AT_ONCE = 100;
/** It opens again as soon as bytes arrive, so a request that is held back holds up no other. */
const CONNECTION_WINDOW_BYTES = 16 * STREAM_WINDOW_BYTES;
const MAX_FIELD_BYTES = 16 * 1024;
/** How long a client has to read the last answers. Closing at once could discard them. */
const LINGER_MS = 1000;

export interface Answer {
  /** These, like the trailers, must fit one frame. */
  headers: Fields;
  body?: { bytes: Uint8Array; trailers: Fields };
}

export type Handler = (
  headers: ReadonlyMap<string, string>,
  body: AsyncIterator<Buffer>,
) => Promise<Answer>;

export class Connection {
  /** A stream stays until its handler has ended, so resetting it makes no room for more work. */
  readonly #streams = new Map<number, Stream>();
  readonly #decodeFields = fieldDecoder();
  readonly #answering = new Set<Promise<void>>();
  /** The HEADERS frame whose fields go on in the next frame. */
  #unfinished: Frame | undefined;
  #lastStreamId = 0;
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
    let hasGreeted = false;
    try {
      for await (const frame of frames.readFrames(this.socket)) {
        if (!hasGreeted) this.#greet();
        hasGreeted = true;
        this.#take(frame);
        // A client that does not read must not make the answers pile up.
        await this.#written;
      }
    } catch (error) {
      if (error instanceof frames.NotHttp2Error) throw error;
      const reason = Buffer.from((error as Error).message);
      const payload = Buffer.concat([words(this.#lastStreamId, PROTOCOL_ERROR), reason]);
      this.#send(frames.GOAWAY, 0, 0, payload);
    } finally {
      for (const id of this.#streams.keys()) this.#reset(id);
    }
    await Promise.all([this.#written, ...this.#answering]);
  }

  /** Finishes the requests under way. GOAWAY tells the client to send any later ones again. */
  async drain(): Promise<void> {
    this.#isGoingAway = true;
    this.#send(frames.GOAWAY, 0, 0, words(this.#lastStreamId, NO_ERROR));
    await Promise.all(this.#answering);
    await this.#written;
    await this.socket.closeWrite().catch(() => {});
    Deno.unrefTimer(setTimeout(() => this.socket[Symbol.dispose](), LINGER_MS));
  }

  #greet(): void {
    const settings = frames.encodeSettings([
      [MAX_CONCURRENT_STREAMS, STREAMS_AT_ONCE],
      [INITIAL_WINDOW_SIZE, STREAM_WINDOW_BYTES],
    ]);
    this.#send(frames.SETTINGS, 0, 0, settings);
    this.#send(frames.WINDOW_UPDATE, 0, 0, words(CONNECTION_WINDOW_BYTES - DEFAULT_WINDOW_BYTES));
  }

  /** A frame of another type is ignored, as is one for a stream that is over. */
  #take(frame: Frame): void {
    const { type, flags, streamId, payload } = frame;
    if (this.#unfinished?.streamId !== (type === frames.CONTINUATION ? streamId : undefined)) {
      throw new ProtocolError("A CONTINUATION frame is missing or out of place.");
    }
    switch (type) {
      case frames.DATA:
        return this.#takeData(frame);
      case frames.HEADERS:
      case frames.CONTINUATION:
        return this.#takeFields(frame);
      case frames.RST_STREAM:
        return this.#reset(streamId);
      case frames.SETTINGS:
        return flags & frames.ACK ? undefined : this.#takeSettings(payload);
      case frames.PING:
        return flags & frames.ACK ? undefined : this.#send(type, frames.ACK, 0, payload);
      case frames.WINDOW_UPDATE:
        return this.#widenWindow(streamId, payload.readUInt32BE() & 0x7fffffff);
    }
  }

  #takeData(frame: Frame): void {
    const stream = this.#streams.get(frame.streamId);
    stream?.receive(frames.contentOf(frame), frame.payload.length);
    if (frame.flags & frames.END_STREAM) stream?.close("ended");
    this.#receivedBytes += frame.payload.length;
    if (this.#receivedBytes < CONNECTION_WINDOW_BYTES / 4) return;
    this.#send(frames.WINDOW_UPDATE, 0, 0, words(this.#receivedBytes));
    this.#receivedBytes = 0;
  }

  #takeFields(frame: Frame): void {
    const first = this.#unfinished ?? frame;
    const parts = first === frame ? [frames.contentOf(frame)] : [first.payload, frame.payload];
    const payload = Buffer.concat(parts);
    if (payload.length > MAX_FIELD_BYTES) throw new ProtocolError("The headers are over 16 KiB.");
    this.#unfinished = frame.flags & frames.END_HEADERS ? undefined : { ...first, payload };
    if (this.#unfinished) return;
    const headers = this.#decodeFields(payload);
    if (first.streamId > this.#lastStreamId) this.#open(first.streamId, headers);
    if (first.flags & frames.END_STREAM) this.#streams.get(first.streamId)?.close("ended");
  }

  #takeSettings(payload: Buffer): void {
    for (const [id, value] of frames.readSettings(payload)) {
      if (id === INITIAL_WINDOW_SIZE) this.#streamSendWindow = value;
    }
    this.#send(frames.SETTINGS, frames.ACK, 0);
    this.#wakeAnswers();
  }

  #widenWindow(id: number, bytes: number): void {
    const stream = this.#streams.get(id);
    if (id === 0) this.#sendWindow += bytes;
    else if (stream) stream.extraSendWindow += bytes;
    this.#wakeAnswers();
  }

  #reset(id: number): void {
    this.#streams.get(id)?.close("reset");
    this.#wakeAnswers();
  }

  #wakeAnswers(): void {
    this.#windowChange.resolve();
    this.#windowChange = Promise.withResolvers();
  }

  #open(id: number, headers: ReadonlyMap<string, string>): void {
    if (this.#isGoingAway || this.#streams.size >= STREAMS_AT_ONCE) {
      return this.#send(frames.RST_STREAM, 0, id, words(REFUSED_STREAM));
    }
    this.#lastStreamId = id;
    const stream = new Stream((bytes) => this.#send(frames.WINDOW_UPDATE, 0, id, words(bytes)));
    this.#streams.set(id, stream);
    const answered: Promise<void> = this.handler(headers, stream.read())
      .then((answer) => this.#answer(id, stream, answer))
      .catch(console.error)
      .finally(() => {
        // The rest of the request is not wanted.
        if (stream.state === "open") this.#send(frames.RST_STREAM, 0, id, words(NO_ERROR));
        stream.close("reset");
        this.#streams.delete(id);
        this.#answering.delete(answered);
      });
    this.#answering.add(answered);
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
      const window = Math.min(this.#sendWindow, this.#streamSendWindow + stream.extraSendWindow);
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

  /** Frames that are sent together share a write. A failure shows where the socket is read. */
  #send(...frame: Parameters<typeof encodeFrame>): void {
    if (this.#output.push(encodeFrame(...frame)) > 1) return;
    this.#written = this.#written.then(async () => {
      const bytes = Buffer.concat(this.#output.splice(0));
      for (let at = 0; at < bytes.length;) at += await this.socket.write(bytes.subarray(at));
    }).catch(() => {});
  }
}
