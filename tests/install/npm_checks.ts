import assert from "node:assert/strict";
import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import config from "../../deno.json" with { type: "json" };
import { VERSION } from "../../packaging/version.ts";
import { run, succeed } from "../support/process.ts";
import { startServer } from "../support/server.ts";
import {
  checkHeavyTraffic,
  checkMcp,
  checkSignals,
  checkStreams,
  checkViewer,
  serve,
} from "./command_checks.ts";
import { checkManual, checkPartsUnderTsx, writePrograms } from "./manual_checks.ts";
import { ROOT, type Workspace } from "./workspace.ts";

const NPX = ["npx", "--no", "--", "nodeartifact"];
const TSC_FLAGS = ["--strict", "--module", "nodenext", "--target", "es2022", "--types", "node"];
const TSC = ["npx", "--no", "--", "tsc", ...TSC_FLAGS];
const APP_PACKAGES = ["@langchain/core", "@langchain/langgraph", "@types/node", "zod"]
  .map((name) => config.imports[name].replace("npm:", ""));

/**
 * Makes a Node project with these packages. Returns the options for running commands in it, with no
 * Deno on the PATH and an empty Deno cache.
 */
async function install({ at, folder }: Workspace, name: string, packages: string[]) {
  writeFileSync(`${folder(name)}/package.json`, '{ "type": "module" }');
  await succeed(["npm", "install", ...packages], at(name));
  return at(name, { DENO_DIR: folder(`${name}_cache`) });
}

/** Type-checks and compiles an agent with `tsc`, and traces it into `npx nodeartifact serve`. */
async function checkAgent(options) {
  copyFileSync(`${ROOT}tests/install/agent.mts.txt`, `${options.cwd}/agent.mts`);
  await succeed([...TSC, "--skipLibCheck", "agent.mts"], options);
  await using server = await serve([...NPX, "serve"], options);
  assert.equal(await succeed(["node", "agent.mjs", server.url], options), "shipped\n");
  const { traces: [{ traceId }] } = await server.json("/api/v1/traces");
  const { spans } = await server.json(`/api/v1/traces/${traceId}`);
  const types = spans.map(({ type }) => type).sort();
  assert.deepEqual(types, ["model", "node", "node", "run", "tool"]);
  await checkViewer(server.url, ["plan", "look_up"]);
}

async function checkRerun(options) {
  copyFileSync(`${ROOT}tests/library/programs/rerun.mjs`, `${options.cwd}/rerun.test.mjs`);
  const runners = {
    "node:test": ["node", "--test"],
    vitest: ["npx", "--no", "--", "vitest", "run"],
  };
  for (const [RUNNER, command] of Object.entries(runners)) {
    const env = { ...options.env, RUNNER };
    assert.match(
      await succeed([...command, "rerun.test.mjs"], { ...options, env }),
      /pass 4|4 passed/,
    );
  }
}

const tarballIn = ({ clone }: Workspace) => `${clone}/nodeartifact-${VERSION}.tgz`;

export function installTarball(workspace: Workspace) {
  const packages = [tarballIn(workspace), "typescript@7", "vitest@3", ...APP_PACKAGES];
  return install(workspace, "tarball", packages);
}

export async function checkTarball(t: Deno.TestContext, workspace: Workspace, options) {
  // Deno would refuse to start if it read the project's own configuration.
  writeFileSync(`${options.cwd}/deno.json`, "{ not JSON");
  await t.step("a typed agent is traced into the viewer", () => checkAgent(options));
  await t.step(
    "recordings rerun side by side under node:test and Vitest",
    () => checkRerun(options),
  );
  await t.step("input, output and exit codes pass through", () => checkStreams(NPX, options));
  await t.step("mcp speaks on standard input and output", () => checkMcp(NPX, options));
  const launcher = [`${options.cwd}/node_modules/.bin/nodeartifact`];
  await t.step("heavy traffic is stored", () => checkHeavyTraffic(launcher, options));
  await checkSignals(t, launcher, options);
  await t.step("SIGTERM to npx ends the server too", async () => {
    await using server = await serve([...NPX, "serve"], options);
    await server.kill("SIGTERM");
    await assert.rejects(fetch(`${server.url}/health`));
  });
  await t.step("nothing is downloaded at run time", () => {
    assert.deepEqual(readdirSync(`${options.env.DENO_DIR}/npm`), []);
    assert.ok(!existsSync(`${options.env.DENO_DIR}/remote`));
  });
  await t.step(
    "with --omit=optional the library loads, and the command asks for Deno",
    async () => {
      const lean = await install(workspace, "lean", [tarballIn(workspace), "--omit=optional"]);
      const script =
        'import("nodeartifact").then(({ configure }) => console.log(typeof configure))';
      assert.equal(await succeed(["node", "--eval", script], lean), "function\n");
      const { code, stderr } = await run([...NPX, "--version"], lean);
      assert.equal(code, 1);
      assert.match(stderr, /Cannot start Deno/);
    },
  );
}

export async function checkGit(t: Deno.TestContext, options) {
  await checkManual(t, options);
  await t.step("tools and retrievers are traced under tsx", () => checkPartsUnderTsx(options));
  await succeed(["npm", "install", "typescript@7", ...APP_PACKAGES], options);
  await t.step("the manual's programs pass the type checker", async () => {
    const tsc = [...TSC, "--skipLibCheck", "--noEmit"];
    await succeed([...tsc, ...writePrograms(options)], options);
  });
  await t.step("a typed agent is traced into the viewer", () => checkAgent(options));
}

export async function checkLibrary(t: Deno.TestContext, workspace: Workspace) {
  await succeed(["npm", "pack"], workspace.at("clone/dist/npm/tracing"));
  const tarball = `${workspace.clone}/dist/npm/tracing/nodeartifact-tracing-${VERSION}.tgz`;
  const packages = [
    `nodeartifact@file:${tarball}`,
    "@opentelemetry/api@1.9.0",
    "typescript@7",
    "@types/node@20",
  ];
  const options = await install(workspace, "library", packages);

  await t.step("it brings few packages, and shares the application's API", () => {
    const { packages } = JSON.parse(readFileSync(`${options.cwd}/package-lock.json`, "utf8"));
    const paths = Object.keys(packages).filter((path) => !/^$|types/.test(path));
    const expected =
      /\/(@(opentelemetry|secretlint|pydantic)\/[\w-]+|chardet|csv-parse|diff|iconv-lite|protobufjs|long|nodeartifact)$/;
    assert.deepEqual(paths.filter((path) => !expected.test(path)), []);
    const apis = paths.filter((path) => path.endsWith("@opentelemetry/api"));
    assert.deepEqual(apis, ["node_modules/@opentelemetry/api"]);
  });

  await t.step("its declarations are sound, and /auto traces a class", async () => {
    copyFileSync(`${ROOT}tests/install/plain.mts.txt`, `${options.cwd}/plain.mts`);
    await succeed([...TSC, "plain.mts"], options);
    await using server = await startServer();
    const env = { ...options.env, OTLP_ENDPOINT: server.url };
    assert.equal(await succeed(["node", "plain.mjs"], { ...options, env }), "Hello, Ada\n");
    const { traces: [{ traceId }] } = await server.json("/api/v1/traces");
    assert.match(JSON.stringify(await server.json(`/api/v1/traces/${traceId}`)), /method\.greet/);
    const exported = await (await fetch(`${server.url}/api/v1/export?trace=${traceId}`)).text();
    assert.ok(exported.includes(`"version":"${VERSION}"`), "spans carry the package's version");
  });

  await t.step("require gives the same module as import", async () => {
    const script = `import("nodeartifact").then(({ configure }) =>
      console.log(configure === require("nodeartifact").configure))`;
    const command = ["node", "--input-type=commonjs", "--eval", script];
    assert.equal(await succeed(command, options), "true\n");
  });
}
