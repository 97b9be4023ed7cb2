// An in-memory stand-in for denokv, which Deno's real KV Connect client talks to.
// `deno task interop denokv` checks that the two answer alike.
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
    message Change { bytes key = 1; Value value = 2; int32 type = 3; int64 expires = 4; }
    repeated Check checks = 1; repeated Change changes = 2;
  }
  message Written { int32 status = 1; bytes stamp = 2; }
  message Seen {
    message Key { bool changed = 1; Entry entry = 2; }
    int32 status = 1; repeated Key keys = 2;
  }
  message Watch { repeated Entry keys = 1; }`);

const SUCCESS = 1, CHECK_FAILED = 2, SET = 1, SUM = 3, UNSIGNED = 2;
type Decoded = ReturnType<protobuf.Type["toObject"]>;
const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");
const encode = (type: string, value: object) =>
  new Uint8Array(root.lookupType(type).encode(value).finish());
const refuse = (reason: string) => new Response(reason, { status: 400 });

export function kvStandIn(token: string) {
  const entries = new Map();
  const watchers = new Set<() => void>();
  let commits = 0;

  function read({ ranges }: Decoded) {
    for (const [key, { expires }] of entries) {
      if (+expires > 0 && +expires < Date.now()) entries.delete(key);
    }
    const keys = [...entries.keys()].sort();
    const found = ranges.map(({ start, end, limit, reverse }: Decoded) => {
      const [from, to] = [hex(start), hex(end)];
      const inRange = keys.filter((key) => key >= from && key < to);
      if (reverse) inRange.reverse();
      return { entries: inRange.slice(0, limit).map((key) => entries.get(key)) };
    });
    return new Response(encode("Rows", { ranges: found, strong: true, status: SUCCESS }));
  }

  function write({ checks, changes }: Decoded) {
    if (checks.length > 10) return refuse("Too many checks included in atomic write.");
    const isStale = ({ key, stamp }: Decoded) =>
      hex(entries.get(hex(key))?.stamp ?? []) !== hex(stamp);
    if (checks.some(isStale)) return new Response(encode("Written", { status: CHECK_FAILED }));
    const stamp = Buffer.from(`${(++commits).toString(16).padStart(16, "0")}0000`, "hex");
    for (const { key, value, type, expires } of changes) {
      if (type === SUM) {
        // As in denokv, the earlier changes of a refused write are not rolled back.
        if ((entries.get(hex(key))?.encoding ?? UNSIGNED) !== UNSIGNED) {
          return refuse("Not a number.");
        }
        const before = Buffer.from(entries.get(hex(key))?.value ?? new Uint8Array(8));
        value.data = Buffer.from(value.data);
        const sum = value.data.readBigUInt64LE() + before.readBigUInt64LE();
        value.data.writeBigUInt64LE(BigInt.asUintN(64, sum));
      }
      const entry = { key, value: value?.data, encoding: value?.encoding, stamp, expires };
      if (type === SET || type === SUM) entries.set(hex(key), entry);
      else entries.delete(hex(key));
    }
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

  return (req: Request, body: Uint8Array) => {
    const decode = (type: string) => root.lookupType(type).decode(body);
    if (req.headers.get("authorization") !== `Bearer ${token}`) {
      return new Response("Invalid access token.", { status: 401 });
    }
    if (req.url.endsWith("/snapshot_read")) return read(decode("Read"));
    if (req.url.endsWith("/atomic_write")) return write(decode("Write"));
    if (req.url.endsWith("/watch")) return watch(decode("Watch"));
    return Response.json({
      version: 3,
      databaseId: "00000000-0000-0000-0000-000000000000",
      endpoints: [{ url: "/v2", consistency: "strong" }],
      token,
      expiresAt: new Date(Date.now() + 864e5).toISOString(),
    });
  };
}
