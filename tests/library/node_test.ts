import assert from "node:assert/strict";
import { checkBypasses } from "../rerun/bypasses.ts";
import { tempFolder } from "../support/server.ts";
import { checkEndings, checkSlowReceivers, checkStoredPromises } from "./endings.ts";
import { checkSignals } from "./signals.ts";
import { receiver, ROOT, run, runDeno } from "./support.ts";

const PROGRAMS = `${ROOT}tests/library/programs`;
const OK = { code: 0, stdout: "ok", stderr: "" };

const { specifiers } = JSON.parse(Deno.readTextFileSync(`${ROOT}deno.lock`));
/** `name@version`, as the lock file has it. */
const locked = (name) =>
  `${name}@${
    Object.entries(specifiers).find(([key]) => key.startsWith(`npm:${name}@`))[1].split("_")[0]
  }`;
const OPENTELEMETRY = "api context-async-hooks core otlp-transformer resources sdk-trace-base"
  .split(" ").map((name) => locked(`@opentelemetry/${name}`));
const LANGCHAIN = {
  oldest: [
    "@langchain/core@1.0.1",
    "@langchain/langgraph@1.0.0",
    "langchain@1.0.1",
    "@langchain/langgraph-checkpoint@1.0.0",
  ],
  newest: ["@langchain/core", "@langchain/langgraph", "langchain"].map(locked),
};

async function succeed(command, args, options?) {
  const { code, stderr } = await run(command, args, options);
  assert.equal(code, 0, stderr);
}

/** A Node project with `packages`, the library as plain JavaScript, and the test programs. */
async function nodeProject(packages) {
  const folder = tempFolder();
  const cwd = folder.path;
  const library = `${cwd}/node_modules/nodeartifact`;
  Deno.writeTextFileSync(`${cwd}/package.json`, "{}");
  const quietly = ["--prefer-offline", "--no-audit", "--no-fund", "--ignore-scripts"];
  await succeed("npm", ["install", ...quietly, ...OPENTELEMETRY, ...packages], { cwd });
  await succeed(Deno.execPath(), [
    ...["bundle", "--quiet", "--code-splitting", "--external", "@opentelemetry/*"],
    ...["--outdir", library, "mod.ts", "auto.ts", "testing.ts"],
  ]);
  Deno.writeTextFileSync(
    `${library}/package.json`,
    JSON.stringify({
      type: "module",
      exports: { ".": "./mod.js", "./auto": "./auto.js", "./testing": "./testing.js" },
    }),
  );
  for (const { name } of Deno.readDirSync(PROGRAMS)) {
    Deno.copyFileSync(`${PROGRAMS}/${name}`, `${cwd}/${name}`);
  }
  return { ...folder, node: (args, env = {}) => run("node", args, { cwd, env }) };
}

Deno.test("the library works on Node with no LangChain installed", async (t) => {
  using project = await nodeProject([]);
  await using viewer = receiver(undefined, { viewer: true });
  assert.deepEqual(await project.node(["plain.mjs"], { OTLP_ENDPOINT: viewer.url }), {
    ...OK,
    stdout: "Hello",
  });
  const [ask, answer] = viewer.spans();
  assert.deepEqual([ask.parentSpanId, answer.name], [answer.spanId, "method.answer"]);
  assert.deepEqual(await project.node(["evaluate.mjs"], { OTLP_ENDPOINT: viewer.url }), OK);
  assert.equal(viewer.at("/v1/scores").length, 1);
  const runProgram = (file, ending, env) => project.node([file, ending], env);
  await checkSignals(t, ["node", "signalled.mjs"], project.path);
  await checkStoredPromises(t, runProgram);
  await checkBypasses(({ env }) => project.node(["bypasses.mjs"], env));
  await checkEndings(t, runProgram);
  await checkSlowReceivers(t, runProgram);
});

for (const [age, packages] of Object.entries(LANGCHAIN)) {
  Deno.test(`graphs are traced on Node with the ${age} LangChain that is supported`, async () => {
    using project = await nodeProject([...packages, locked("zod")]);
    assert.deepEqual(await project.node(["scenario.mjs"]), OK);
    const { stdout, stderr } = await project.node(["commonjs.mjs"]);
    assert.match(stdout, /^chat .*^execute_tool echo .*^nodestep\.node n /ms, stderr);
    const rerun = await project.node(["--test", "rerun.mjs"], { RUNNER: "node:test" });
    assert.equal(rerun.code, 0, rerun.stdout);
  });
}

Deno.test("graphs are traced on Deno, and in a bundle where no package can be imported", async () => {
  assert.deepEqual(await runDeno(`${PROGRAMS}/scenario.mjs`), OK);
  using folder = tempFolder();
  const bundle = `${folder.path}/app.mjs`;
  await succeed(Deno.execPath(), ["bundle", "--quiet", "-o", bundle, `${PROGRAMS}/scenario.mjs`]);
  assert.deepEqual(await run("node", [bundle], { cwd: folder.path }), OK);
});
