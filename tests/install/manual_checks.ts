// Follows the README and the manual as a new reader would, with the commands taken from the pages.
import assert from "node:assert/strict";
import { copyFileSync, symlinkSync, writeFileSync } from "node:fs";
import { checkPrograms, manualPrograms, programsOf, readPage } from "../library/manual.ts";
import { run, succeed } from "../support/process.ts";
import { ROOT, type Workspace } from "./workspace.ts";

/** The README's program assumes that the reader already has a graph. */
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
export async function installFromGit({ at, clone, folder }: Workspace) {
  const options = at("reader");
  await succeed(["npm", "init", "--yes"], options);
  const commands = [
    commandOn("README.md", /npm install git\+[^`\s]+/).replace("/path/to/nodeartifact", clone),
    commandOn("docs/start.md", /^npm install .*\btsx\b.*$/m),
  ];
  for (const command of commands) await succeed(["sh", "-c", command], options);
  // The git install built the package with this machine's Deno cache. Running it must not need that.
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

/** Under tsx, `require` loads a second copy of a module, and tracing must patch the imported one. */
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
