import assert from "node:assert/strict";
import { receiver } from "../library/support.ts";
import { tempFolder } from "../support/server.ts";

/** Checks tests/library/programs/bypasses.mjs, which `runProgram({ env })` runs. */
export async function checkBypasses(runProgram) {
  await using server = receiver();
  using folder = tempFolder();
  const result = await runProgram({ env: { MOCK: server.url, TRACE_DIR: folder.path } });
  assert.deepEqual(result, { code: 0, stdout: "ok", stderr: "" });
  assert.deepEqual(server.requests.map(({ path }) => path), ["/orders"]);
}
