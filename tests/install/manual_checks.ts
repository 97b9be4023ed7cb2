// A reader's first hour: the commands are taken from the pages, and run as they are typed.
import assert from "node:assert/strict";
import { copyFileSync, symlinkSync, writeFileSync } from "node:fs";
import { checkPrograms, manualPrograms, programsOf, readPage } from "../library/manual.ts";
import { run, succeed } from "../support/process.ts";
import { ROOT, type Workspace } from "./workspace.ts";

/** The graph that the README's program takes the reader to have. */
const READERS_GRAPH = `
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
const graph = new StateGraph(MessagesAnnotation)
  .addNode("reply", () => ({ messages: [{ role: "assistant", content: "It has shipped." }] }))
  .addEdge(START, "reply")
  .compile();
`;

function commandOn(page: string, pattern: RegExp) {
  const [command] = pattern.exec(readPage(page)) ?? assert.fail(`${page} lacks ${pattern}`);
  return command;
}

/** Installs the clone as the README says, and what the manual's programs need beside it. */
export async function installAsTold({ at, clone, folder }: Workspace) {
  const options = at("reader");
  await succeed(["npm", "init", "--yes"], options);
  const commands = [
    commandOn("README.md", /npm install git\+[^`\s]+/).replace("/path/to/nodeartifact", clone),
    commandOn("docs/start.md", /^npm install .*\btsx\b.*$/m),
  ];
  for (const command of commands) await succeed(["sh", "-c", command], options);
  // Only building, which a git install does, may use this machine's Deno cache.
  return at("reader", { DENO_DIR: folder("reader_cache") });
}

/** Runs the programs of the README and the manual in copies of the reader's project. */
export function checkManual(t: Deno.TestContext, project) {
  const command = commandOn("docs/start.md", /^npx tsx \S+$/m).split(" ");
  return checkPrograms(t, allPrograms(), async (code, { cwd, env }) => {
    for (const name of ["node_modules", "package.json"]) {
      symlinkSync(`${project.cwd}/${name}`, `${cwd}/${name}`);
    }
    writeFileSync(`${cwd}/${command.at(-1)}`, code);
    const result = await run(command, { ...project, cwd, env: { ...project.env, ...env } });
    return { ...result, stdout: result.stdout.trim() };
  });
}

/** The manual's runner makes a second copy of a module that is required, which is of no use. */
export async function checkPartsUnderTsx(project) {
  copyFileSync(`${ROOT}tests/install/parts.mts.txt`, `${project.cwd}/parts.mts`);
  const printed = await succeed(["npx", "tsx", "parts.mts"], project);
  assert.match(printed, /^retrieval FakeVectorStore\ntool_execution.lookup\nanswer$/m);
}

/** Writes each program to the project as a file of its own, and gives their names. */
export function writePrograms({ cwd }) {
  return allPrograms().map(({ name, code }) => {
    const file = `${name.replace(/\W+/g, "_")}.mts`;
    writeFileSync(`${cwd}/${file}`, code);
    return file;
  });
}

function allPrograms() {
  const [first] = programsOf("README.md");
  const prelude = /\bconst graph\b/.test(first.code) ? "" : READERS_GRAPH;
  return [{ ...first, code: prelude + first.code }, ...manualPrograms()];
}
