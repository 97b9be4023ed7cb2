import { configure } from "nodeartifact";
import { startServer } from "../support/server.ts";

/** The real server, a provider that sends to it, and what the server then makes of the spans. */
export async function viewer() {
  const server = await startServer();
  const tracerProvider = configure({ endpoint: server.url });
  const view = {
    server,
    tracerProvider,
    /** Each trace, the oldest first, with all that the API says of each of its spans. */
    async traces() {
      await tracerProvider.forceFlush();
      const { traces } = await server.json("/api/v1/traces");
      return Promise.all(
        traces.toReversed().map(async (summary) => {
          const path = `/api/v1/traces/${summary.traceId}`;
          const { spans, run } = await server.json(path);
          const whole = spans.map(({ spanId }) => server.json(`${path}/spans/${spanId}`));
          return { ...summary, run, spans: await Promise.all(whole) };
        }),
      );
    },
    async [Symbol.asyncDispose]() {
      await tracerProvider.shutdown();
      await server[Symbol.asyncDispose]();
    },
  };
  // With only its provider to be seen, it can be passed as the options of `instrument`.
  const hidden = { enumerable: false };
  return Object.defineProperties(view, { server: hidden, traces: hidden });
}

/** Messages as the server reads them, one line for each part. */
export const transcript = (messages) =>
  messages.flatMap(({ role, parts }) =>
    parts.map((part) =>
      `${role} ${part.type}: ${
        part.text ?? part.result ?? part.url ?? `${part.id} ${part.name}${part.arguments}`
      }`
    )
  );
