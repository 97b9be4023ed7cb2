import { configure } from "../../mod.ts";
import { viewerAddresses } from "../../tracing/export/http/zero_config.ts";
import { startServer } from "../support/server.ts";

// Nothing here may look for a viewer on the ports of whoever runs the tests.
viewerAddresses.length = 0;

/** A server, and a provider that sends to it. Use `await using`. */
export async function startViewer() {
  const server = await startServer();
  const tracerProvider = configure({ endpoint: server.url });
  return {
    ...server,
    tracerProvider,
    find: async (q) => (await server.json(`/api/v1/traces?${new URLSearchParams({ q })}`)).traces,
    async [Symbol.asyncDispose]() {
      await tracerProvider.shutdown();
      await server[Symbol.asyncDispose]();
    },
  };
}

export const numbered = (count) =>
  Array.from({ length: count }, (_, at) => ({ id: `c${at + 1}`, input: at + 1, expected: at + 1 }));

/** Options whose task is right on ten numbered cases, but for those in `wrong`. */
export const echo = (name, wrong = [], options = {}) => ({
  name,
  data: numbered(10),
  task: ({ input }) => wrong.includes(input) ? 0 : input,
  scorers: { exact: ({ output, expected }) => output === expected },
  quiet: true,
  ...options,
});
