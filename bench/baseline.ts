// A naive server to compare ingest with. It decodes everything, stores one Deno KV key for each
// span, and answers once they are committed.
//
// deno run -A bench/baseline.ts PORT DATABASE
import protobuf from "protobufjs";

const request = protobuf.parse(`syntax = "proto3";
  message Request { repeated Resource resources = 1; }
  message Resource { repeated Scope scopes = 2; }
  message Scope { repeated Span spans = 2; }
  message Span {
    bytes trace = 1; bytes id = 2; bytes parent = 4; string name = 5; int32 kind = 6;
    fixed64 start = 7; fixed64 end = 8; repeated Attribute attributes = 9;
  }
  message Attribute { string key = 1; Value value = 2; }
  message Value { oneof of { string text = 1; bool flag = 2; int64 integer = 3; } }`).root
  .lookupType("Request");

const [port, database] = Deno.args;
const onListen = (address: Deno.NetAddr): void => console.log(`http://127.0.0.1:${address.port}/`);
const kv = await Deno.openKv(database);

Deno.serve({ hostname: "127.0.0.1", port: Number(port), onListen }, async (incoming) => {
  if (incoming.method !== "POST") return new Response("ok");
  const { resources } = request.toObject(request.decode(await incoming.bytes()), {
    bytes: String,
    longs: String,
  });
  const spans = resources[0].scopes[0].spans;
  for (let from = 0; from < spans.length; from += 100) {
    const write = kv.atomic();
    for (const span of spans.slice(from, from + 100)) write.set([span.trace, span.id], span);
    await write.commit();
  }
  return new Response(null, { headers: { "content-type": "application/x-protobuf" } });
});
