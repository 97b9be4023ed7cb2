import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { connectGrpc } from "./support/grpc.ts";
import { bearer } from "./support/http.ts";
import { PROTOBUF, startServer } from "./support/server.ts";
import { jsonSpan, toProtobuf, toRequest } from "./support/spans.ts";

async function scrape(server, token) {
  const response = await fetch(`${server.url}/metrics`, { headers: bearer(token) });
  const lines = (await response.text()).match(/^[a-z].*/gm);
  return Object.fromEntries(lines.map((line) => {
    const [name, value] = line.replace("nodeartifact_", "").split(" ");
    return [name, Number(value)];
  }));
}

Deno.test("the metrics count what was taken and refused, however it came", {
  sanitizeOps: false,
  sanitizeResources: false,
}, async () => {
  await using server = await startServer({ token: "full", readToken: "read", grpcPort: 0 });
  const before = await scrape(server, "read");
  const authorization = "Bearer full";
  const post = async (path, headers, body) =>
    await (await fetch(server.url + path, { method: "POST", headers, body })).bytes();
  await server.send(toProtobuf([jsonSpan(1, 1)]), "/v1/traces/open");
  await server.send(toProtobuf([jsonSpan(1, 1), jsonSpan(1, 2), jsonSpan(1, 0)]));
  await post("/v1/traces", PROTOBUF, toProtobuf([jsonSpan(2, 1)]));
  await post("/v1/traces", { ...PROTOBUF, authorization }, "not protobuf");
  await post(
    "/api/v1/import",
    { "content-type": "application/octet-stream", authorization },
    JSON.stringify(toRequest([jsonSpan(3, 1)])),
  );
  using client = connectGrpc(server.grpcUrl);
  await client.send(toProtobuf([jsonSpan(4, 1)]), { authorization });
  await client.send(toProtobuf([jsonSpan(5, 1)]));

  const after = await scrape(server, "read");
  const grown = Object.keys(after).filter((name) =>
    /_total|_count/.test(name) && after[name] !== before[name]
  );
  assert.deepEqual(Object.fromEntries(grown.map((name) => [name, after[name] - before[name]])), {
    accepted_spans_total: 4,
    rejected_spans_total: 1,
    'ingest_requests_total{transport="http",status="200"}': 2,
    'ingest_requests_total{transport="http",status="400"}': 1,
    'ingest_requests_total{transport="http",status="401"}': 1,
    'ingest_requests_total{transport="grpc",status="200"}': 1,
    'ingest_requests_total{transport="grpc",status="401"}': 1,
    commit_seconds_count: 3,
  });
  assert.equal(await server.countSpans(), 4);
  assert.ok(after.commit_seconds_sum > 0);

  await server.send(
    toProtobuf([jsonSpan(6, 1, { values: { noise: randomBytes(1e6).toString("hex") } })]),
  );
  const grownBy = (await scrape(server, "read")).store_size_bytes - after.store_size_bytes;
  assert.ok(grownBy > 1e6 && grownBy < 3e6, `${grownBy} bytes`);
  server.store.size = () => Promise.reject(new Error("The database is away."));
  const { store_size_bytes, accepted_spans_total } = await scrape(server, "read");
  assert.deepEqual([store_size_bytes, accepted_spans_total], [NaN, 5]);
});
