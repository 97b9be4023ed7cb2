// Bodies are read straight into their buffer, and versions of Deno differ in how they allow that.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";
import { frame } from "../server/grpc/message.ts";
import { decodeRequest } from "../server/otlp/decode.ts";
import { Store } from "../server/store/store.ts";
import { connectGrpc } from "./support/grpc.ts";
import { freePort } from "./support/http.ts";
import { cliArgs, findDeno, serveArgs, spawnListener } from "./support/process.ts";
import { PROTOBUF, tempFolder } from "./support/server.ts";
import { jsonSpan, toProtobuf } from "./support/spans.ts";
import { allRecords, assertKept } from "./support/store.ts";

const KIB = 1024, MIB = 1024 * KIB;
/** The first arrives with its head. Others are near the sizes of a read and the first buffer. */
const SIZES = [200, KIB, 256 * KIB, 256 * KIB + 1, 496 * KIB, 512 * KIB + 1, 3 * MIB];
const RUNTIMES = { "this Deno": Deno.execPath(), "Deno 2.5.0": await findDeno("2.5.0") };
const OK = 0, INVALID_ARGUMENT = 3;

let traces = 0;

/** A request of exactly this size, with a trace of its own. */
function requestOf(size) {
  const trace = ++traces;
  const text = randomBytes(size).toString("base64");
  const withText = (length) =>
    Buffer.from(toProtobuf([jsonSpan(trace, 1, { values: { text: text.slice(0, length) } })]));
  // The second step allows for the lengths in the request, which grow with the text.
  const length = size - withText(0).length;
  const exact = withText(length + size - withText(length).length);
  assert.equal(exact.length, size);
  return exact;
}

async function startOn(deno) {
  const folder = tempFolder();
  const [database, grpcPort] = [`${folder.path}/a.db`, freePort()];
  const args = cliArgs([...serveArgs(database), `--grpc-port=${grpcPort}`]);
  const server = await spawnListener(deno, { args });
  return {
    grpcUrl: `http://127.0.0.1:${grpcPort}`,
    /** Posts bytes as they are, and gives the status. With `isCutOff` it then stops sending. */
    async post(headers, bytes, { isCutOff = false } = {}) {
      const port = Number(new URL(server.url).port);
      using connection = await Deno.connect({ hostname: "127.0.0.1", port });
      const lines = Object.entries({ host: "localhost", ...PROTOBUF, ...headers })
        .map((pair) => pair.join(": "));
      const head = Buffer.from(["POST /v1/traces HTTP/1.1", ...lines, "", ""].join("\r\n"));
      const all = Buffer.concat([head, bytes]);
      for (let at = 0; at < all.length;) at += await connection.write(all.subarray(at));
      if (isCutOff) await connection.closeWrite();
      const answer = Buffer.alloc(4096);
      await connection.read(answer);
      return Number(/^HTTP\/1\.1 (\d+)/.exec(answer.toString())?.[1]);
    },
    /** Stops the server, and asserts that it has stored these requests and no other. */
    async assertStored(requests) {
      assert.equal((await server.json("/api/v1/traces")).traces.length, requests.length);
      await server.kill();
      const store = await Store.open(database);
      await using _ = { [Symbol.asyncDispose]: () => store.close() };
      assert.equal((await allRecords(store)).length, requests.length);
      await assertKept(store, requests.flatMap((request) => decodeRequest(request).spans));
    },
    async [Symbol.asyncDispose]() {
      await server.kill();
      folder[Symbol.dispose]();
    },
  };
}

const CHUNKED = { "transfer-encoding": "chunked" }, GZIP = { "content-encoding": "gzip" };
const sized = ({ length }) => ({ "content-length": length });

function inChunks(bytes, size) {
  const parts = [];
  for (let at = 0; at < bytes.length; at += size) {
    const chunk = bytes.subarray(at, at + size);
    parts.push(Buffer.from(`${chunk.length.toString(16)}\r\n`), chunk, Buffer.from("\r\n"));
  }
  return Buffer.concat([...parts, Buffer.from("0\r\n\r\n")]);
}

for (const [runtime, deno] of Object.entries(RUNTIMES)) {
  // A gRPC connection takes a moment to close.
  const test = (name, run) =>
    Deno.test(`on ${runtime}, ${name}`, { sanitizeOps: false, sanitizeResources: false }, run);

  test("a body of any size is stored as it was sent, with a length, in chunks or as gzip", async () => {
    await using server = await startOn(deno);
    const ways = [
      (body) => [sized(body), body],
      (body) => [CHUNKED, inChunks(body, 1001)],
      (body) => [CHUNKED, inChunks(body, MIB)],
      (body) => [{ ...GZIP, ...sized(body = gzipSync(body)) }, body],
      (body) => [{ ...GZIP, ...CHUNKED }, inChunks(gzipSync(body), 64 * KIB)],
    ];
    const sent = [];
    for (const size of SIZES) {
      await Promise.all(ways.map(async (way) => {
        const request = requestOf(size);
        sent.push(request);
        assert.equal(await server.post(...way(request)), 200, `${size} bytes: ${way}`);
      }));
    }
    assert.equal(await server.post(CHUNKED, inChunks(Buffer.alloc(0), 1)), 200);
    await server.assertStored(sent);
  });

  test("nothing of a body that is cut off is stored, even if it ends after a whole span", async () => {
    await using server = await startOn(deno);
    for (const size of [KIB, MIB]) {
      const half = requestOf(size);
      const cutOff = [
        [{ "content-length": 2 * size }, half],
        [CHUNKED, inChunks(half, 64 * KIB).subarray(0, -"0\r\n\r\n".length)],
      ];
      for (const [headers, bytes] of cutOff) {
        // Deno may close the connection without an answer.
        const status = await server.post(headers, bytes, { isCutOff: true });
        assert.ok([503, NaN].includes(status), `${status}`);
      }
      const gzip = gzipSync(half).subarray(0, -8);
      assert.equal(await server.post({ ...GZIP, ...sized(gzip) }, gzip), 400);
    }
    const whole = requestOf(MIB);
    assert.equal(await server.post(sized(whole), whole), 200);
    await server.assertStored([whole]);
  });

  test("a gRPC message of any size is stored as it was sent, and a cut or longer one is not", async () => {
    await using server = await startOn(deno);
    using client = connectGrpc(server.grpcUrl);
    const sent = [];
    for (const size of SIZES) {
      const [plain, packed] = [requestOf(size), requestOf(size)];
      sent.push(plain, packed);
      const answers = await Promise.all([
        client.send(plain),
        client.sendBytes(frame(gzipSync(packed)).fill(1, 0, 1), { "grpc-encoding": "gzip" }),
      ]);
      assert.deepEqual(answers.map(({ code }) => code), [OK, OK]);
    }
    assert.equal((await client.send(new Uint8Array())).code, OK);
    for (const size of [KIB, MIB]) {
      const halves = [requestOf(size), requestOf(size)];
      const short = await client.sendBytes(frame(Buffer.concat(halves)).subarray(0, -size));
      const long = await client.sendBytes(Buffer.concat([frame(halves[0]), halves[1]]));
      assert.deepEqual([short.code, long.code], [INVALID_ARGUMENT, INVALID_ARGUMENT]);
    }
    await server.assertStored(sent);
  });
}
