const SEARCHES = ["text:shipped", "text:kept-in-the-journal", "note:twice"];

/**
 * Reads back the spans and notes that a server was sent, and the results of some searches. It leaves
 * out what the server derives from spans, since that changes between versions.
 */
export async function readBack(server) {
  const traces = [];
  for (const traceId of await findIds(server, "")) {
    const content = [];
    for (const { spanId } of (await server.json(`/api/v1/traces/${traceId}`)).spans) {
      const span = await server.json(`/api/v1/traces/${traceId}/spans/${spanId}`);
      const { parentSpanId, startTimeUnixNano, endTimeUnixNano, statusCode, attributes } = span;
      const events = span.events.map((event) => [event.name, event.attributes]);
      const parts = [parentSpanId, startTimeUnixNano, endTimeUnixNano, statusCode, attributes];
      content.push([spanId, span.name, ...parts, events, span.resource.attributes]);
    }
    const digest = await crypto.subtle.digest(
      "SHA-256",
      new TextEncoder().encode(JSON.stringify(content.sort())),
    );
    const { notes } = await server.json(`/api/v1/traces/${traceId}/notes`);
    traces.push({
      traceId,
      content: new Uint8Array(digest).toHex(),
      notes: notes.map((note) => note.comment),
    });
  }
  return { traces, found: await searchResults(server) };
}

/** For each of some searches, the ids of the traces that it finds. */
export async function searchResults(server) {
  const found = {};
  for (const q of SEARCHES) found[q] = await findIds(server, q);
  return found;
}

async function findIds(server, q) {
  const { traces } = await server.json(`/api/v1/traces?${new URLSearchParams({ q })}`);
  return traces.map(({ traceId }) => traceId).sort();
}

/** The part of an N.json file that `readBack` gives. 1.json also holds derived values. */
export function storedPartOf({ traces, found }) {
  return {
    traces: traces.map(({ traceId, content, notes }) => ({ traceId, content, notes }))
      .sort((a, b) => a.traceId.localeCompare(b.traceId)),
    found: Object.fromEntries(
      Object.entries(found).filter(([q]) => !q.startsWith("thread:"))
        .map(([q, ids]) => [q, ids.toSorted()]),
    ),
  };
}
