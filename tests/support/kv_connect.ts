// A KV Connect server in memory, with the limits of self-hosted denokv, for Deno's real client.
import { Buffer } from "node:buffer";
import protobuf from "protobufjs";

const { root } = protobuf.parse(`syntax = "proto3";
  message Entry { bytes key = 1; bytes value = 2; int32 encoding = 3; bytes stamp = 4; }
  message Read {
    message Range { bytes start = 1; bytes end = 2; int32 limit = 3; bool reverse = 4; }
    repeated Range ranges = 1;
  }
  message Rows {
    message Range { repeated Entry entries = 1; }
    repeated Range ranges = 1; bool strong = 4; int32 status = 8;
  }
  message Write {
    message Check { bytes key = 1; bytes stamp = 2; }
    message Value { bytes data = 1; int32 encoding = 2; }
    message Change { bytes key = 1; Value value = 2; int32 type = 3; }
    repeated Check checks = 1; repeated Change changes = 2;
  }
  message Written { int32 status = 1; bytes stamp = 2; }
  message Seen {
    message Key { bool changed = 1; Entry entry = 2; }
    int32 status = 1; repeated Key keys = 2;
  }
  message Watch { repeated Entry keys = 1; }`);

const SUCCESS = 1, CHECK_FAILED = 2, SET = 1, SUM = 3;
type Decoded = ReturnType<protobuf.Type["toObject"]>;
const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");
const encode = (type: string, value: object) =>
  new Uint8Array(root.lookupType(type).encode(value).finish());

export function startKvConnect() {
  const entries = new Map();
  const watchers = new Set<() => void>();
  const usage = { reads: 0, readUnits: 0, writeUnits: 0 };
  let commits = 0;

  function read({ ranges }: Decoded) {
    const keys = [...entries.keys()].sort();
    const found = ranges.map(({ start, end, limit, reverse }: Decoded) => {
      const [from, to] = [hex(start), hex(end)];
      const inRange = keys.filter((key) => key >= from && key < to);
      if (reverse) inRange.reverse();
      return { entries: inRange.slice(0, limit).map((key) => entries.get(key)) };
    });
    const rows = encode("Rows", { ranges: found, strong: true, status: SUCCESS });
    usage.reads++;
    usage.readUnits += Math.ceil(rows.length / 4096);
    return new Response(rows);
  }

  function write({ checks, changes }: Decoded, size: number) {
    if (checks.length > 10) return new Response("too many checks", { status: 400 });
    if (
      checks.some(({ key, stamp }: Decoded) =>
        hex(entries.get(hex(key))?.stamp ?? []) !== hex(stamp)
      )
    ) {
      return new Response(encode("Written", { status: CHECK_FAILED }));
    }
    const stamp = Buffer.from((++commits).toString(16).padStart(20, "0"), "hex");
    for (const { key, value, type } of changes) {
      if (type === SUM) {
        const before = Buffer.from(entries.get(hex(key))?.value ?? new Uint8Array(8));
        value.data = Buffer.from(value.data);
        value.data.writeBigUInt64LE(value.data.readBigUInt64LE() + before.readBigUInt64LE());
      }
      if (type !== SET && type !== SUM) entries.delete(hex(key));
      else entries.set(hex(key), { key, value: value.data, encoding: value.encoding, stamp });
    }
    usage.writeUnits += Math.ceil(size / 1024);
    for (const notify of watchers) notify();
    return new Response(encode("Written", { status: SUCCESS, stamp }));
  }

  function watch({ keys }: Decoded) {
    let notify: () => void;
    const frames = new ReadableStream({
      start(controller) {
        notify = () => {
          const seen = keys.map(({ key }: Decoded) => ({
            changed: true,
            entry: entries.get(hex(key)),
          }));
          const frame = encode("Seen", { status: SUCCESS, keys: seen });
          controller.enqueue(
            Buffer.concat([new Uint8Array(Uint32Array.of(frame.length).buffer), frame]),
          );
        };
        watchers.add(notify);
        notify();
      },
      cancel: () => void watchers.delete(notify),
    });
    return new Response(frames);
  }

  const stop = new AbortController();
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {}, signal: stop.signal },
    async (req) => {
      const body = await req.bytes();
      const decode = (type: string) => root.lookupType(type).decode(body);
      if (database.down) return new Response("down", { status: 503 });
      if (req.url.endsWith("/snapshot_read")) return read(decode("Read"));
      if (req.url.endsWith("/atomic_write")) return write(decode("Write"), body.length);
      if (req.url.endsWith("/watch")) return watch(decode("Watch"));
      return Response.json({
        version: 3,
        databaseId: "00000000-0000-0000-0000-000000000000",
        endpoints: [{ url: "/v1", consistency: "strong" }],
        token: "data",
        expiresAt: new Date(Date.now() + 864e5).toISOString(),
      });
    },
  );

  const database = {
    url: `http://127.0.0.1:${server.addr.port}`,
    env: { DENO_KV_ACCESS_TOKEN: "access" },
    usage,
    down: false,
    async [Symbol.asyncDispose]() {
      stop.abort();
      await server.finished;
    },
  };
  return database;
}
