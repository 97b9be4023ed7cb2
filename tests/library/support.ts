import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** A plain OpenTelemetry provider that keeps its spans, and ways to look at them. */
export function recorder() {
  const exporter = new InMemorySpanExporter();
  const tracerProvider = new BasicTracerProvider({
    spanProcessors: [new SimpleSpanProcessor(exporter)],
  });
  return { tracerProvider, ...spanViews(exporter) };
}

export function spanViews(exporter) {
  const all = () =>
    exporter.getFinishedSpans().toSorted((a, b) =>
      a.startTime[0] - b.startTime[0] || a.startTime[1] - b.startTime[1]
    );
  const named = (name) => all().filter((span) => span.name === name);
  const parentOf = (span) =>
    exporter.getFinishedSpans().find((other) =>
      other.spanContext().spanId === span.parentSpanContext?.spanId
    );
  const depth = (span) => parentOf(span) ? 1 + depth(parentOf(span)) : 0;
  // OpenTelemetry cuts a user's span's start to milliseconds, so it may seem to precede its parent.
  const began = (span) => {
    const own = BigInt(span.startTime[0]) * 1_000_000_000n + BigInt(span.startTime[1]);
    const earliest = parentOf(span) ? began(parentOf(span)) : own;
    return earliest > own ? earliest : own;
  };
  return {
    all,
    named,
    parentOf,
    one(name) {
      assert.equal(named(name).length, 1, `${name} among ${all().map((span) => span.name)}`);
      return named(name)[0];
    },
    /** Names in order of starting, indented by depth. */
    tree: () =>
      all().toSorted((a, b) => Number(began(a) - began(b)) || depth(a) - depth(b))
        .map((span) => "  ".repeat(depth(span)) + span.name),
    /** Every text that the spans hold. */
    text: () =>
      JSON.stringify(all().map((s) => [s.name, s.attributes, s.status, s.events, s.links])),
  };
}

export const json = (span, key) => JSON.parse(span.attributes[key]);
export const eventNames = (span) => span.events.map((event) => event.name);

export async function until(condition) {
  const deadline = Date.now() + 30_000;
  while (true) {
    const value = await condition();
    if (value) return value;
    assert.ok(Date.now() < deadline, `timed out waiting for ${condition}`);
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}

/** A server on a free port that keeps each request. `answer` may give a response of its own. */
export function receiver(answer = (_request) => undefined, { viewer = false } = {}) {
  const requests = [];
  const closing = new AbortController();
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {}, signal: closing.signal },
    async (request) => {
      const body = new Uint8Array(await request.arrayBuffer());
      const seen = {
        path: new URL(request.url).pathname,
        headers: request.headers,
        body,
        text: new TextDecoder().decode(body),
      };
      requests.push(seen);
      const response = await answer(seen) ?? new Response("");
      if (viewer) response.headers.set("x-nodeartifact", "1");
      return response;
    },
  );
  const at = (path) => requests.filter((request) => request.path === path);
  return {
    url: `http://127.0.0.1:${server.addr.port}`,
    requests,
    at,
    /** The spans of the OTLP JSON requests to a path. */
    spans: (path = "/v1/traces") => at(path).flatMap(({ text }) => spansIn(JSON.parse(text))),
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

/** The spans of an OTLP JSON body, with plain attributes. */
export function spansIn({ resourceSpans }) {
  const plain = (list) =>
    Object.fromEntries(list.map(({ key, value }) => [key, Object.values(value)[0]]));
  return resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans.flatMap(({ spans }) => spans).map((span) => ({
      ...span,
      attributes: plain(span.attributes),
      resource: plain(resource.attributes),
    }))
  );
}

/** A port that this test holds, and on which every connection is closed at once or left hanging. */
export function deadReceiver(behaviour: "close" | "hang") {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const connections = [];
  const accepting = (async () => {
    for await (const connection of listener) {
      if (behaviour === "close") connection.close();
      else connections.push(connection);
    }
  })();
  return {
    url: `http://127.0.0.1:${listener.addr.port}`,
    async [Symbol.asyncDispose]() {
      listener.close();
      await accepting;
      for (const connection of connections) connection.close();
    },
  };
}

/** Runs a program to its end, without the tracing variables of whoever runs the tests. */
export async function run(command, args, { env = {}, cwd = ROOT } = {}) {
  const inherited = Object.entries(Deno.env.toObject())
    .filter(([name]) => !/^(OTLP|OTEL|TRACE|LANG[A-Z]+|NODEARTIFACT|NOOA)_/.test(name));
  const { code, stdout, stderr } = await new Deno.Command(command, {
    args,
    cwd,
    clearEnv: true,
    env: { ...Object.fromEntries(inherited), NO_COLOR: "1", DENO_NO_UPDATE_CHECK: "1", ...env },
    signal: AbortSignal.timeout(180_000),
  }).output();
  const text = (bytes) => new TextDecoder().decode(bytes).trim();
  return { code, stdout: text(stdout), stderr: text(stderr) };
}

/** Runs a file with Deno, under the project's import map. */
export function runDeno(file, { args = [], ...options } = {}) {
  const flags = ["-A", "--quiet", "--config", `${ROOT}deno.json`];
  return run(Deno.execPath(), ["run", ...flags, file, ...args], options);
}

/** Collects what the library warns of, for as long as it is in use. */
export function captureWarnings() {
  const original = console.warn;
  const lines = [];
  console.warn = (line) => lines.push(line);
  return { lines, [Symbol.dispose]: () => void (console.warn = original) };
}
