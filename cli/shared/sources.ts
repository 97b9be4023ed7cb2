import type { Arguments } from "../../model/explorer/questions.ts";
import type { Ask, Reply } from "../../model/explorer/replies.ts";
import { parseJson } from "../../model/text/json.ts";
import { printable } from "../../model/text/printable.ts";
import type { Store } from "../../server/store/store.ts";
import { callServer, notOurServer } from "./client.ts";

export function askServer(server: string): Ask {
  return async (question, args, signal) => {
    const query = new URLSearchParams(
      Object.entries(args).flatMap(([name, value]) =>
        value === undefined ? [] : [[name, `${value}`]]
      ),
    );
    const response = await callServer(server, `/api/v1/explorer/${question}?${query}`, { signal });
    const reply = parseJson(await response.text()) as Reply | undefined;
    if (!reply?.kind) throw notOurServer(server);
    return reply;
  };
}

/** Reads files into a store in memory. What cannot be read is told on standard error. */
export async function loadFiles(paths: readonly string[]): Promise<Store> {
  const [{ Store }, { importPaths }, { describeProblems }] = await Promise.all([
    import("../../server/store/store.ts"),
    import("../../server/files/import_file.ts"),
    import("../../model/files/import_report.ts"),
  ]);
  const store = await Store.open(":memory:");
  for (const report of await importPaths(store, paths)) {
    for (const problem of describeProblems(report)) console.error(printable(problem));
  }
  if ((await store.listRecords({ limit: 1 })).length === 0) {
    throw new Error(`There are no traces in ${paths.join(", ")}.`);
  }
  return store;
}

export async function askFiles(paths: readonly string[]): Promise<Ask> {
  const [{ askStore }, store] = await Promise.all([
    import("../../server/explorer/answers.ts"),
    loadFiles(paths),
  ]);
  return askStore(store);
}

/** Each file has a store of its own, because a run and its edited copy may have the same ids. */
export async function diffFiles(paths: readonly string[], args: Arguments): Promise<Reply> {
  const { diffOf } = await import("../../server/explorer/answers.ts");
  const { choiceError, MAX_CHOICES, pickTrace } = await import(
    "../../server/explorer/pick_trace.ts"
  );
  const [a, b] = await Promise.all(paths.map(async (path) => {
    const store = await loadFiles([path]);
    const records = await store.listRecords({ limit: MAX_CHOICES + 1 });
    if (records.length === 1) return await pickTrace(store, undefined);
    const reason = `${path} holds several runs, so add the ids of the two to compare`;
    throw await choiceError(store, reason, records.map(({ traceId }) => traceId));
  }));
  return diffOf(a, b, args);
}
