/** What was sent to a server, as it gives that back. Nothing here depends on how spans are read. */
export async function readBack(server) {
  const ids = async (q) =>
    (await server.json(`/api/v1/traces?${new URLSearchParams({ q })}`)).traces.map((row) =>
      row.traceId
    ).sort();
  const traces = [];
  for (const traceId of await ids("")) {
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
  const searches = ["text:shipped", "text:kept-in-the-journal", "note:twice"];
  return {
    traces,
    found: Object.fromEntries(await Promise.all(searches.map(async (q) => [q, await ids(q)]))),
  };
}

/** The same part of a recorded reading. Format 1's also has what its server derived. */
export function sentIn({ traces, found }) {
  return {
    traces: traces.map(({ traceId, content, notes }) => ({ traceId, content, notes }))
      .sort((a, b) => a.traceId.localeCompare(b.traceId)),
    found: Object.fromEntries(
      Object.entries(found).filter(([q]) => !q.startsWith("thread:"))
        .map(([q, ids]) => [q, ids.toSorted()]),
    ),
  };
}
