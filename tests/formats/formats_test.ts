// N.kv is a database written in format N, and N.json is what the server that wrote it read back.
// Neither may ever change. A new format adds a pair, and a migration that keeps the old ones passing.
import assert from "node:assert/strict";
import { ALL_SEALED } from "../../server/store/attachments/journal_keys.ts";
import { FORMAT_VERSION } from "../../server/store/kv/open.ts";
import { copyDatabase } from "../support/database.ts";
import { startServer } from "../support/server.ts";
import { EMPTY_STORE, keyKinds } from "../support/store.ts";
import { readBack, storedPartOf } from "./read_back.ts";

for (let format = 1; format <= FORMAT_VERSION; format++) {
  Deno.test(`a database in format ${format} opens whole, and takes repeats and deletions`, async () => {
    await using copy = await copyDatabase(new URL(`${format}.kv`, import.meta.url));
    const expected = JSON.parse(Deno.readTextFileSync(new URL(`${format}.json`, import.meta.url)));
    await using server = await startServer({ database: copy.location });
    assert.deepEqual(await readBack(server), storedPartOf(expected));

    const spans = await server.countSpans();
    await server.sendSample("nodestep/edited.jsonl");
    assert.equal(await server.countSpans(), spans);
    await server.store.deleteTraces(expected.traces.map((trace) => trace.traceId));
    // Deleted journal blocks are sealed if they are under a day old, which depends on today's date.
    await server.store.database.deletePrefix(ALL_SEALED);
    assert.deepEqual(await keyKinds(server.store), EMPTY_STORE);
  });
}
