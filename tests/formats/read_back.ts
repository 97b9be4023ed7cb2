/** All that a server says about its stored traces, in a form that does not depend on the clock. */
export async function readBack(server) {
  const ids = async (q) =>
    (await server.json(`/api/v1/traces?${new URLSearchParams({ q })}`)).traces.map((row) =>
      row.traceId
    );
  const traces = [];
  for (const row of (await server.json("/api/v1/traces")).traces) {
    const { traceId, name, service, input, thread, experiment, status, spanCount } = row;
    const { inputTokens, outputTokens, cost, startTime, models, tools, error, evaluation } = row;
    const { spans, run } = await server.json(`/api/v1/traces/${traceId}`);
    const content = [];
    for (const { spanId } of spans) {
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
    traces.push({
      ...{ traceId, name, service, input, thread, experiment, status, spanCount },
      ...{ inputTokens, outputTokens, cost, startTime, models, tools, error, evaluation },
      labels: row.labels.filter((label) => label !== "stalled"),
      hasDiagram: Boolean(run?.diagram),
      content: new Uint8Array(digest).toHex(),
      notes: (await server.json(`/api/v1/traces/${traceId}/notes`)).notes.map((note) =>
        note.comment
      ),
    });
  }
  const searches = ["text:shipped", "text:kept-in-the-journal", "note:twice", "thread:th-c04e"];
  return {
    traces,
    found: Object.fromEntries(await Promise.all(searches.map(async (q) => [q, await ids(q)]))),
  };
}
