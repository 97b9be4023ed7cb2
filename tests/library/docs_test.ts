import assert from "node:assert/strict";
import { startServer, tempFolder } from "../support/server.ts";
import { ROOT, runDeno } from "./support.ts";

/** A program, and what the page says that it prints. */
const EXAMPLE = /^```ts\n(.*?)^```\n(?:\n```text\n(.*?)\n```)?/gms;

for (const page of ["tracing.md", "agents.md"]) {
  Deno.test(`each example of docs/${page} prints what it says, and is traced`, async (t) => {
    const examples = [...Deno.readTextFileSync(`${ROOT}docs/${page}`).matchAll(EXAMPLE)];
    assert.ok(examples.length >= 3);
    for (const [index, [, code, stdout = ""]] of examples.entries()) {
      await t.step(`example ${index + 1}`, async () => {
        assert.doesNotMatch(
          code,
          /configure\((?!\{ endpoint)/,
          "it would send to the default port",
        );
        await using server = await startServer();
        using folder = tempFolder();
        const file = `${folder.path}/example.ts`;
        Deno.writeTextFileSync(file, code.replaceAll("http://127.0.0.1:4318", server.url));
        const options = { cwd: folder.path, env: { OTLP_ENDPOINT: server.url } };
        assert.deepEqual(await runDeno(file, options), { code: 0, stdout, stderr: "" });
        const { traces } = await server.json("/api/v1/traces");
        assert.ok(traces.length > 0 || code.includes("readFileSync"));
      });
    }
  });
}
