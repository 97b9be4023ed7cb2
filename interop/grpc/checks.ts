// OTLP/gRPC from Python's distribution and from a Collector. Needs Python 3 and Go.
import assert from "node:assert/strict";
import { StoreUnavailableError } from "../../server/store/kv/errors.ts";
import { connectGrpc } from "../../tests/support/grpc.ts";
import { startServer, tempFolder } from "../../tests/support/server.ts";
import { jsonSpan, toProtobuf } from "../../tests/support/spans.ts";
import { eventually } from "../../tests/support/wait.ts";
import { sendFromPython } from "../support/python_sender.ts";
import { startCollector } from "./collector.ts";

const test = (name, run) => Deno.test(name, { sanitizeOps: false, sanitizeResources: false }, run);
const OPTIONS = { grpcPort: 0, token: "the-full-token", ingestToken: "the-ingest-token" };
const HEADERS = `authorization=Bearer%20${OPTIONS.ingestToken}`;

function failNextCommit({ store }) {
  store.appendSpans = () => {
    delete store.appendSpans;
    return Promise.reject(new StoreUnavailableError("The database is away."));
  };
}

async function countFound(server, text) {
  const q = encodeURIComponent(`text:"${text}"`);
  return (await server.json(`/api/v1/traces?q=${q}`)).traces.length;
}

test("Python's distribution sends spans, logs and metrics with no complaint", async () => {
  await using server = await startServer(OPTIONS);
  assert.equal(await sendFromPython({ ENDPOINT: server.grpcUrl, HEADERS }, 600), "");
  const gzipped = { ENDPOINT: server.grpcUrl, HEADERS, COMPRESSION: "gzip" };
  assert.equal(await sendFromPython(gzipped, 600), "");
  assert.equal(await server.countSpans(), 1200);
  assert.equal(await countFound(server, "Größe 598 Größe"), 2);
  assert.equal(await countFound(server, "the cache was cold"), 2);
});

test("Python waits as long as it is asked to, and sends again", async () => {
  await using server = await startServer(OPTIONS);
  failNextCommit(server);
  const complaints = await sendFromPython({ ENDPOINT: server.grpcUrl, HEADERS }, 5);
  assert.match(complaints, /UNAVAILABLE.*retrying in 1\.00s/);
  assert.equal(await server.countSpans(), 5);
});

test("Python gives up at once without a token, and at the HTTP port", async () => {
  await using server = await startServer(OPTIONS);
  const refused = await sendFromPython({ ENDPOINT: server.grpcUrl }, 600);
  assert.match(refused, /UNAUTHENTICATED/);
  const misdirected = await sendFromPython({ ENDPOINT: server.url, HEADERS }, 600);
  assert.match(misdirected, /UNIMPLEMENTED/);
  assert.doesNotMatch(refused + misdirected, /retrying/);
  assert.equal(await server.countSpans(), 0);
});

test("a Collector passes everything on, retries, and reports a partial success", async () => {
  using folder = tempFolder();
  await using server = await startServer(OPTIONS);
  await using collector = await startCollector(folder.path, server.grpcUrl, OPTIONS.ingestToken);
  failNextCommit(server);
  assert.equal(await sendFromPython({ ENDPOINT: collector.url }, 600), "");
  using client = connectGrpc(collector.url);
  await client.send(toProtobuf([jsonSpan(1, 1), jsonSpan(0, 1)]));
  await eventually(async () => {
    assert.equal(await server.countSpans(), 601);
    assert.equal(await countFound(server, "the cache was cold"), 1);
    assert.match(collector.log(), /Partial success.*1 span rejected.*"dropped_spans": 1/);
  });
  assert.match(collector.log(), /The database is away.*"interval": "1s"/);
  assert.doesNotMatch(collector.log(), /Dropping data/);
});

test("a Collector at the HTTP port logs where to go", async () => {
  using folder = tempFolder();
  await using server = await startServer(OPTIONS);
  await using collector = await startCollector(folder.path, server.url, OPTIONS.ingestToken);
  using client = connectGrpc(collector.url);
  await client.send(toProtobuf([jsonSpan(1, 1)]));
  const advice = `Send gRPC to port ${new URL(server.grpcUrl).port}`;
  await eventually(() => assert.ok(collector.log().includes(advice), collector.log()));
});
