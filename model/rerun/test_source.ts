// The test that the viewer shows for a recording.
import { clip } from "../text/format.ts";

export const RUNNERS = {
  node: "node:test",
  deno: "Deno",
  vitest: "Vitest",
  command: "Any language",
} as const;

export type Runner = keyof typeof RUNNERS;

/** What a test needs to know of its recording. */
export interface TestFacts {
  title: string;
  /** The recording's file name, which is safe in a shell and in a string. */
  fileName: string;
  /** How the recorded program is started: a graph or a chain, a class's method, or anything else. */
  entry: { kind: "invoke" | "other" } | { kind: "method"; name: string };
  hasThread: boolean;
  hasTools: boolean;
  /** As OpenTelemetry names it, such as `python`. */
  language: string | null;
}

export function testSource(runner: Runner, facts: TestFacts): string {
  const { fileName, entry, hasThread, hasTools, language } = facts;
  if (runner === "command") {
    const program = { python: "python agent.py", nodejs: "node agent.js" }[language!] ?? "./agent";
    return `nodeartifact rerun ${fileName}${hasTools ? " --run-tools" : ""} -- ${program}`;
  }
  const isThreaded = hasThread && entry.kind === "invoke";
  const method = entry.kind === "method" && /^[a-z_$][\w$]*$/i.test(entry.name) && entry.name;
  const work = method
    ? `({ args }) => agent.${method}(...args)`
    : `({ input }) => agent${entry.kind === "invoke" ? ".invoke" : ""}(input${
      isThreaded ? ", config" : ""
    })`;
  const title = JSON.stringify(clip(facts.title, 70).replace(/[\p{Cc}\p{Cf}]/gu, ""));
  return [
    'import assert from "node:assert/strict";',
    runner !== "deno" && `import { test } from "${runner === "node" ? "node:test" : "vitest"}";`,
    'import { rerun } from "nodeartifact/testing";',
    `import { agent } from "./agent.${runner === "node" ? "js" : "ts"}";`,
    "",
    `${runner === "deno" ? "Deno.test" : "test"}(${title}, async () => {`,
    `  const recording = new URL("./${fileName}", import.meta.url);`,
    isThreaded && "  const config = { configurable: { thread_id: crypto.randomUUID() } };",
    `  const result = await rerun(recording, ${work});`,
    "  // Say here what must be true of the result.",
    "  assert.ok(result);",
    "});",
  ].filter((line) => line !== false).join("\n");
}
