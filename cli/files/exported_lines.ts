import { Buffer } from "node:buffer";
import { DAMAGE_LINE_BYTES, readDamage } from "../../model/files/damage_line.ts";
import { callServer, notOurServer } from "../shared/client.ts";
import type { Place } from "./place.ts";

/** An export from a server or a database, which can be read once. */
export class ExportedLines implements AsyncIterable<Uint8Array> {
  #end: Uint8Array = new Uint8Array();

  constructor(private readonly place: Place, private readonly query: URLSearchParams) {}

  async *[Symbol.asyncIterator](): AsyncGenerator<Uint8Array> {
    const { server, database } = this.place;
    const chunks = database === undefined
      ? fromServer(server, this.query)
      : fromDatabase(database, this.query);
    for await (const chunk of chunks) {
      this.#end = Buffer.concat([this.#end, chunk.subarray(-DAMAGE_LINE_BYTES)])
        .subarray(-DAMAGE_LINE_BYTES);
      yield chunk;
    }
  }

  /**
   * Throws if the export ended by reporting damage. Call it after everything has been read and
   * saved.
   */
  assertWhole(): void {
    const damage = readDamage(new TextDecoder().decode(this.#end));
    if (damage) throw new Error(damage);
  }
}

async function* fromServer(server: string, query: URLSearchParams): AsyncGenerator<Uint8Array> {
  const response = await callServer(server, `/api/v1/export?${query}`);
  if (!response.headers.has("x-nodeartifact")) throw notOurServer(server);
  try {
    yield* response.body!;
  } catch (cause) {
    throw new Error(`The export is incomplete: the connection to ${server} was lost.`, { cause });
  }
}

async function* fromDatabase(database: string, query: URLSearchParams): AsyncGenerator<Uint8Array> {
  const [{ openForReading }, { selectTraces }, { exportTraces }] = await Promise.all([
    import("./open_store.ts"),
    import("../../server/select_traces.ts"),
    import("../../server/files/export_traces.ts"),
  ]);
  await using opened = await openForReading(database, { readsAll: query.size === 0 });
  const { store, isSalvaged } = opened;
  yield* exportTraces(store, (await selectTraces(store, query)).records, { isDamaged: isSalvaged });
}
