import type { Span } from "../../../model/span/span.ts";
import type { Database } from "../kv/database.ts";
import type { StoredTrace } from "../catalog/row.ts";
import type { NoteWriter } from "./notes_writer.ts";

/** The parts of a store that its notes need. */
export interface NoteStore {
  readonly database: Database;
  readonly noteWriter: NoteWriter;
  getRecords(traceIds: readonly string[]): Promise<StoredTrace[]>;
  getSession(session: string): Promise<StoredTrace[]>;
  readSpans(record: StoredTrace): Promise<readonly Span[]>;
}
