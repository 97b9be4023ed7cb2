import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { DatabaseSync } from "node:sqlite";
import { Conversations } from "../../bench/conversations.ts";
import { percentile } from "../../bench/measure.ts";
import { ExportedLines } from "../../cli/files/exported_lines.ts";
import { readDamage } from "../../model/files/damage_line.ts";
import { decodeRequest } from "../../server/otlp/decode.ts";
import { objectToProtobuf } from "../../server/otlp/from_json.ts";
import { keys } from "../../server/store/kv/keys.ts";
import { Store } from "../../server/store/store.ts";
import { BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { runCli } from "../support/process.ts";
import { startServer, tempFolder } from "../support/server.ts";
import { decoded, toProtobuf, traceId } from "../support/spans.ts";
import { heavyTrace } from "./support.ts";

const PAGE = 4096;
const DAMAGES = {
  "a page of zeros": (page: Uint8Array) => page.fill(0),
  // SQLite does not notice this in a page that holds only the middle of a value.
  "a sector of noise": (page: Uint8Array) => page.fill(0xa5, 2048, 2560),
};

async function exportOf(database: string) {
  const lines = new ExportedLines({ server: "", database }, new URLSearchParams());
  const text = await new Response(ReadableStream.from(lines)).text();
  const spans = text.split("\n").filter(Boolean).flatMap((line) => JSON.parse(line).resourceSpans)
    .flatMap(({ scopeSpans }) => scopeSpans).flatMap(({ spans }) => spans);
  return { spans: new Map(spans.map((span) => [span.spanId, span])), damage: readDamage(text) };
}

Deno.test("whichever page is damaged, an export has the rest, nothing wrong, and says what it lacks", async () => {
  using folder = tempFolder();
  const store = await Store.open(`${folder.path}/whole.db`);
  const traffic = new Conversations(1, "GenAI", { conversations: 24 });
  for (let request = 0; request < 60; request++) {
    await store.appendSpans(decodeRequest(objectToProtobuf(traffic.next().request).slice()).spans);
  }
  await store.close();
  const whole = Deno.readFileSync(`${folder.path}/whole.db`);
  const { spans: sent } = await exportOf(`${folder.path}/whole.db`);
  using sqlite = new DatabaseSync(`${folder.path}/whole.db`);
  // Without the schema, or the root of the one table, nothing can be found.
  const root = sqlite.prepare("select rootpage from sqlite_schema where name = 'kv'").all()
    .map(({ rootpage }) => rootpage);

  let reported = 0;
  const shares = [];
  for (let page = 2; page <= whole.length / PAGE; page++) {
    if (root.includes(page)) continue;
    for (const [kind, damage] of Object.entries(DAMAGES)) {
      const bytes = whole.slice();
      damage(bytes.subarray((page - 1) * PAGE, page * PAGE));
      using copy = tempFolder();
      Deno.writeFileSync(`${copy.path}/a.db`, bytes);
      const where = `${kind} at page ${page}`;
      const saved = await exportOf(`${copy.path}/a.db`).catch((cause) => {
        throw new Error(where, { cause });
      });
      let intact = 0;
      for (const [spanId, span] of saved.spans) {
        if (span.droppedAttributesCount > 0) continue;
        assert.deepEqual(span, sent.get(spanId), where);
        intact++;
      }
      shares.push(saved.spans.size / sent.size);
      if (intact < sent.size) assert.ok(saved.damage && ++reported, where);
    }
  }
  // Only damage near the root of SQLite's B-tree loses a whole branch.
  assert.ok(reported > 20 && percentile(shares, 0.1) > 0.85);
});

/** Starts a server on forty traces. A page of the file that holds the tenth is damaged. */
async function damagedServer(kind: keyof typeof DAMAGES, folder: string) {
  const database = `${folder}/a.db`;
  const store = await Store.open(database);
  for (let number = 1; number <= 40; number++) {
    await store.appendSpans(decoded([heavyTrace(number, 20_000, `teapot ${number}`)]));
  }
  const [{ value: block }] = await store.database.list<Uint8Array>({ prefix: ["spans", 10] });
  await store.close();
  const bytes = Buffer.from(Deno.readFileSync(database));
  const at = [9000, 9100].map((from) => bytes.indexOf(block.subarray(from, from + 32))).find((at) =>
    at > 0
  );
  DAMAGES[kind](bytes.subarray(at - at % PAGE).subarray(0, PAGE));
  Deno.writeFileSync(database, bytes);
  return await startServer({ database });
}

for (const kind of Object.keys(DAMAGES)) {
  Deno.test(`with ${kind}, searching, deleting and backing up skip the damaged trace`, async () => {
    using folder = tempFolder();
    await using server = await damagedServer(kind, folder.path);
    const found = await server.json("/api/v1/traces?q=text:teapot");
    // SQLite compares with the damaged key to find its neighbours, so those are unreadable too.
    assert.ok(
      found.damaged > 0 && found.damaged < 12 && found.traces.length + found.damaged === 40,
    );
    const searched = await runCli(["search", "text:teapot", "--limit=40", "--server", server.url]);
    assert.match(searched.stdout, /\d traces? could not be searched/);

    const backup = await runCli(["backup", `${folder.path}/b.db`, "--database", server.database]);
    assert.equal(backup.code, 1);
    assert.match(
      backup.stderr,
      new RegExp(`damaged.*Parts of 1 trace are missing: ${traceId(10)}`),
    );
    await using restored = await startServer({ database: `${folder.path}/b.db` });
    const again = await restored.json("/api/v1/traces?q=text:teapot");
    assert.ok(again.traces.length >= 39 && again.damaged === undefined);

    const exported = await runCli(["export", "--server", server.url]);
    assert.equal(exported.code, 1);
    assert.match(exported.stderr, new RegExp(`damaged.*${traceId(10)}`));
    assert.ok(exported.stdout.match(/"name":"teapot/g).length >= found.traces.length);

    for (const number of [10, 11, 9, 40]) {
      const response = await fetch(`${server.url}/api/v1/traces/${traceId(number)}`, {
        method: "DELETE",
      });
      assert.equal(response.status, 204, await response.text());
    }
    await server.send(toProtobuf([heavyTrace(41, 100)]));
    assert.equal(await server.countSpans(), 37);
  });
}

Deno.test("the list says how many traces a search could not read", BROWSER_TEST, async () => {
  using folder = tempFolder();
  await using server = await damagedServer("a page of zeros", folder.path);
  await using browser = await openBrowser(server.url);
  await browser.visit("/?q=text:teapot");
  await browser.page.getByRole("alert").getByText(/\d traces? could not be searched/).waitFor();
});

const PAGE_KEYS = [["section", [...keys.section("fields", 2), 0]], ["header", keys.page(2)]];

for (const [part, key] of PAGE_KEYS) {
  Deno.test(`a catalog page with a damaged ${part} is made again from the spans, and its old keys are deleted`, async () => {
    using folder = tempFolder();
    const database = `${folder.path}/a.db`;
    const store = await Store.open(database);
    await store.appendSpans(
      decoded(Array.from({ length: 600 }, (_, at) => heavyTrace(1 + at, 10))),
    );
    await store.close();
    using kv = await Deno.openKv(database);
    await kv.set(key, new Uint8Array(9));
    for (const expected of [600, 599]) {
      await using server = await startServer({ database });
      assert.equal(await server.countSpans(), expected);
      assert.equal(await server.store.deleteTraces([traceId(expected - 300)]), 1);
      assert.equal(server.store.database.damageCount > 0, expected === 600);
      const sections = await Array.fromAsync(kv.list({ prefix: ["catalog section"] }));
      assert.deepEqual(sections.filter(({ key }) => key[2] === 2), []);
    }
  });
}
