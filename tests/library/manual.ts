// The manual's programs, and what they must do wherever they are run.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { startServer, tempFolder } from "../support/server.ts";
import { provider } from "./providers.ts";
import { ROOT } from "./support.ts";

/** A block of code, and what the page says that it prints. */
const BLOCK = /^```[jt]s\n(.*?)^```\n(?:\n```text\n(.*?)\n```)?/gms;
const DEFAULT_ENDPOINT = "http://127.0.0.1:4318";

export const readPage = (path) => readFileSync(`${ROOT}${path}`, "utf8");

/** The blocks of a page that import the library, by any of its names. */
export function programsOf(path) {
  return [...readPage(path).matchAll(BLOCK)]
    .filter(([, code]) => /^import [^;]*"@?nodeartifact/m.test(code))
    .map(([, code, stdout], index) => ({
      name: `${path}, program ${index + 1}`,
      code,
      stdout,
    }));
}

/** Those of every page. */
export function manualPrograms() {
  const pages = readdirSync(`${ROOT}docs`).filter((page) => page.endsWith(".md"));
  const programs = pages.flatMap((page) => programsOf(`docs/${page}`));
  assert.ok(programs.length >= 9);
  return programs;
}

/**
 * Expects each program to print what its page says, if it says, and to be traced.
 * `runProgram(code, { cwd, env })` gets an empty folder, and the variables that lead to a viewer
 * and a scripted model.
 */
export async function checkPrograms(t, programs, runProgram) {
  for (const { name, code, stdout } of programs) {
    await t.step(name, async () => {
      await using server = await startServer();
      await using model = provider();
      using folder = tempFolder();
      const redirected = code.replaceAll(DEFAULT_ENDPOINT, server.url);
      const { baseURL, apiKey } = model.options;
      const result = await runProgram(redirected, {
        cwd: folder.path,
        env: { OTLP_ENDPOINT: server.url, OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: apiKey },
      });
      assert.deepEqual(result, { code: 0, stdout: stdout ?? result.stdout, stderr: "" });
      const { traces } = await server.json("/api/v1/traces");
      assert.ok(traces.length > 0 || readdirSync(folder.path).includes("traces"));
    });
  }
}
