// These tests send single frames: rare ones that are allowed, and ones that break the protocol.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { Connection } from "./connection.ts";
import * as errors from "./errors.ts";
import { encodeFields, fieldDecoder } from "./fields.ts";
import * as frames from "./frames.ts";
import { encodeFrame, words } from "./frames.ts";
import { Stream, STREAM_WINDOW_BYTES } from "./stream.ts";

const { DATA, HEADERS, END_HEADERS, END_STREAM } = frames;
const [PADDED, PRIORITY] = [0x8, 0x20];
const REQUEST = { ":method": "POST", ":scheme": "http", ":path": "/" };
const begin = (id, fields = REQUEST, flags = 0) =>
  encodeFrame(HEADERS, END_HEADERS | flags, id, encodeFields(fields));
const end = (id, text = "") => encodeFrame(DATA, END_STREAM, id, Buffer.from(text));
const setting = (id, value) =>
  encodeFrame(frames.SETTINGS, 0, 0, frames.encodeSettings([[id, value]]));

async function echo(headers, chunks) {
  const bytes = Buffer.concat(await Array.fromAsync(chunks).catch(() => []));
  return {
    headers: { path: headers.get(":path") ?? "" },
    body: { bytes, trailers: { done: "x".repeat(300) } },
  };
}

/**
 * Sends the frames, and returns the server's frames up to the first one that `isLast` accepts. If
 * `isLast` is null, the client hangs up after sending.
 */
async function exchange(sent, isLast = () => false) {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  using client = await Deno.connect(listener.addr);
  const socket = await listener.accept();
  const served = new Connection(socket, echo).serve().finally(() => socket.closeWrite());
  const bytes = Buffer.concat([frames.PREFACE, encodeFrame(frames.SETTINGS, 0, 0), ...sent]);
  for (let at = 0; at < bytes.length;) at += await client.write(bytes.subarray(at));
  if (isLast === null) await client.closeWrite();
  let preface = frames.PREFACE;
  const withPreface = {
    read: (buffer) => preface ? [preface.copy(buffer), preface = null][0] : client.read(buffer),
  };
  const received = [];
  for await (const frame of frames.readFrames(withPreface)) {
    received.push({ ...frame, payload: Buffer.from(frame.payload) });
    if (isLast?.(frame)) break;
  }
  await client.closeWrite().catch(() => {});
  await served;
  socket.close();
  return received;
}

const endsStream = ({ type, flags }) => type === HEADERS && flags & END_STREAM;
const payloadsOf = (received, type) =>
  received.filter((frame) => frame.type === type).map(({ payload }) => payload);

Deno.test("padding, priorities, split headers and unknown frames change nothing", async () => {
  const path = `/${"long".repeat(100)}`;
  const fields = encodeFields({ ...REQUEST, ":path": path });
  const received = await exchange([
    encodeFrame(
      HEADERS,
      PADDED | PRIORITY,
      1,
      Buffer.concat([Buffer.of(2, 0, 0, 0, 0, 9), fields.subarray(0, 7), Buffer.of(0, 0)]),
    ),
    encodeFrame(frames.CONTINUATION, END_HEADERS, 1, fields.subarray(7)),
    encodeFrame(0xee, 0xff, 1, Buffer.from("unknown")),
    encodeFrame(frames.PING, 0, 0, Buffer.from("12345678")),
    encodeFrame(DATA, PADDED, 1, Buffer.from("\x03Hel...")),
    encodeFrame(DATA, 0, 1, Buffer.from("lo")),
    encodeFrame(DATA, END_STREAM, 1),
  ], endsStream);
  assert.equal(payloadsOf(received, frames.PING).join(), "12345678");
  assert.equal(payloadsOf(received, DATA).join(""), "Hello");
  const answered = payloadsOf(received, HEADERS).map(fieldDecoder()).map(Object.fromEntries);
  assert.deepEqual(answered, [{ path }, { done: "x".repeat(300) }]);
});

Deno.test("an answer keeps to the client's window", async () => {
  const received = await exchange([
    setting(4, 2),
    begin(1),
    encodeFrame(frames.WINDOW_UPDATE, 0, 1, words(1)),
    encodeFrame(DATA, END_STREAM, 1, Buffer.from("Hello")),
  ], ({ type }) => type === DATA);
  assert.equal(payloadsOf(received, DATA).join(), "Hel");
});

Deno.test("the request after the hundredth is refused, so that it can be sent again", async () => {
  const sent = Array.from({ length: 101 }, (_, at) => begin(2 * at + 1));
  const refusal = (await exchange(sent, ({ type }) => type === frames.RST_STREAM)).at(-1);
  assert.deepEqual([refusal.streamId, refusal.payload], [201, words(errors.REFUSED_STREAM)]);
});

Deno.test("a client that breaks the protocol or a limit is told why", async () => {
  const full = Buffer.alloc(frames.MAX_PAYLOAD_BYTES);
  const cases = [
    [[encodeFrame(DATA, 0, 1, Buffer.alloc(full.length + 1))], /too large/],
    [
      [encodeFrame(HEADERS, 0, 1, full), encodeFrame(frames.CONTINUATION, 0, 1, full)],
      /over 16 KiB/,
    ],
    [[encodeFrame(HEADERS, 0, 1), begin(3)], /CONTINUATION/],
    [[encodeFrame(HEADERS, PADDED | END_HEADERS, 1, Buffer.of(9))], /padding/],
    [[encodeFrame(HEADERS, END_HEADERS, 1, Buffer.of(0xfe))], /Indexed field/],
  ];
  for (const [sent, reason] of cases) {
    assert.match(payloadsOf(await exchange(sent), frames.GOAWAY).join(), reason);
  }
});

Deno.test("a bad frame ends the connection with the code that RFC 9113 names", async () => {
  const { PROTOCOL_ERROR, FRAME_SIZE_ERROR, FLOW_CONTROL_ERROR, COMPRESSION_ERROR } = errors;
  const cases = {
    "data on no stream": [PROTOCOL_ERROR, end(0)],
    "data on an unopened stream": [PROTOCOL_ERROR, end(1)],
    "a ping on a stream": [PROTOCOL_ERROR, encodeFrame(frames.PING, 0, 1, words(0, 0))],
    "a push": [PROTOCOL_ERROR, begin(1), encodeFrame(frames.PUSH_PROMISE, 0, 1, words(2))],
    "an even stream": [PROTOCOL_ERROR, begin(2)],
    "a lower stream": [PROTOCOL_ERROR, begin(5), begin(3)],
    "a small frame size": [PROTOCOL_ERROR, setting(5, 100)],
    "an empty window update": [PROTOCOL_ERROR, encodeFrame(frames.WINDOW_UPDATE, 0, 0, words(0))],
    "a short ping": [FRAME_SIZE_ERROR, encodeFrame(frames.PING, 0, 0, words(0))],
    "part of a setting": [FRAME_SIZE_ERROR, encodeFrame(frames.SETTINGS, 0, 0, words(0))],
    "a huge window": [FLOW_CONTROL_ERROR, setting(4, 2 ** 31)],
    "a late table size": [
      COMPRESSION_ERROR,
      encodeFrame(HEADERS, END_HEADERS, 1, Buffer.of(0x82, 0x20)),
    ],
  };
  for (const [name, [code, ...sent]] of Object.entries(cases)) {
    const [goAway] = payloadsOf(await exchange(sent, null), frames.GOAWAY);
    assert.equal(goAway?.readUInt32BE(4), code, name);
  }
});

Deno.test("a malformed request is reset, its later frames are ignored, and the next is answered", async () => {
  const cases = {
    "no method": [begin(1, { ":scheme": "http", ":path": "/" })],
    "an unknown pseudo-header": [begin(1, { ...REQUEST, ":status": "200" })],
    "a late pseudo-header": [begin(1, { te: "trailers", ...REQUEST })],
    "a capital letter": [begin(1, { ...REQUEST, Host: "a" })],
    "a line break": [begin(1, { ...REQUEST, host: "a\nb" })],
    "a header of HTTP/1": [begin(1, { ...REQUEST, connection: "close" })],
    "a short body": [begin(1, { ...REQUEST, "content-length": "5" }), end(1, "a")],
    "a long body": [begin(1, { ...REQUEST, "content-length": "1" }), end(1, "ab")],
    "trailers that do not end it": [begin(1), begin(1, { a: "b" })],
  };
  for (const [name, sent] of Object.entries(cases)) {
    const received = await exchange([...sent, end(1), begin(3), end(3, "Hello")], endsStream);
    assert.deepEqual(payloadsOf(received, frames.RST_STREAM), [words(errors.PROTOCOL_ERROR)], name);
    assert.equal(payloadsOf(received, DATA).join(), "Hello", name);
  }
});

Deno.test("data after the end of a request is answered with STREAM_CLOSED", async () => {
  const sent = [begin(1, REQUEST, END_STREAM), end(1)];
  const received = await exchange(sent, ({ type }) => type === frames.RST_STREAM);
  assert.deepEqual(received.at(-1).payload, words(errors.STREAM_CLOSED));
});

Deno.test("a stream holds no more than its window until it is read", async () => {
  const allowed = [];
  const stream = new Stream((bytes) => allowed.push(bytes));
  const fill = () => stream.receive(Buffer.alloc(STREAM_WINDOW_BYTES), STREAM_WINDOW_BYTES);
  fill();
  assert.deepEqual(allowed, []);
  await stream.read().next();
  assert.deepEqual(allowed, [STREAM_WINDOW_BYTES]);
  fill();
  assert.throws(() => stream.receive(Buffer.of(1), 1), /passed its window/);
});

Deno.test("no frames make a connection throw or hang", () => {
  const frame = fc.tuple(fc.nat(10), fc.nat(255), fc.nat(5), fc.uint8Array({ maxLength: 12 }))
    .map((parts) => encodeFrame(...parts));
  const sent = fc.array(fc.oneof(frame, fc.nat(5).map((id) => begin(id))), { maxLength: 12 });
  return fc.assert(
    fc.asyncProperty(sent, async (sent) => {
      assert.equal((await exchange(sent, null))[0].type, frames.SETTINGS);
    }),
    { numRuns: 300 },
  );
});
