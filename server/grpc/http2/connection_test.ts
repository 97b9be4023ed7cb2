// What real clients may send but seldom do, frame by frame, and what none should.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { Connection } from "./connection.ts";
import { encodeFields, fieldDecoder } from "./fields.ts";
import * as frames from "./frames.ts";
import { encodeFrame, words } from "./frames.ts";
import { Stream, STREAM_WINDOW_BYTES } from "./stream.ts";

const { DATA, HEADERS, END_HEADERS, END_STREAM } = frames;
const [PADDED, PRIORITY] = [0x8, 0x20];
const begin = (id) => encodeFrame(HEADERS, END_HEADERS, id, encodeFields({ ":path": "/" }));

async function echo(headers, chunks) {
  const bytes = Buffer.concat(await Array.fromAsync(chunks).catch(() => []));
  return {
    headers: { path: headers.get(":path") ?? "" },
    body: { bytes, trailers: { done: "x".repeat(300) } },
  };
}

/** Sends the frames, and gives the server's up to the first that `isLast`, or else all of them. With null, the client hangs up at once. */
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
  const fields = encodeFields({ ":path": path });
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
    encodeFrame(frames.SETTINGS, 0, 0, frames.encodeSettings([[4, 2]])),
    begin(1),
    encodeFrame(frames.WINDOW_UPDATE, 0, 1, words(1)),
    encodeFrame(DATA, END_STREAM, 1, Buffer.from("Hello")),
  ], ({ type }) => type === DATA);
  assert.equal(payloadsOf(received, DATA).join(), "Hel");
});

Deno.test("the request after the hundredth is refused, so that it can be sent again", async () => {
  const sent = Array.from({ length: 101 }, (_, at) => begin(2 * at + 1));
  const refusal = (await exchange(sent, ({ type }) => type === frames.RST_STREAM)).at(-1);
  assert.deepEqual([refusal.streamId, refusal.payload], [201, words(7)]);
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
