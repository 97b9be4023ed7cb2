import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { VERSION } from "../../packaging/version.ts";
import { statusOf } from "../support/http.ts";
import { run, spawnListener, succeed } from "../support/process.ts";
import { routePaths } from "../support/routes.ts";
import { startServer } from "../support/server.ts";
import {
  checkHeavyTraffic,
  checkMcp,
  checkSignals,
  checkStreams,
  checkViewer,
  SAMPLE,
  serve,
} from "./command_checks.ts";
import { packageFiles, serveJsr } from "./jsr_registry.ts";
import { ROOT, type Workspace } from "./workspace.ts";

const DENO = Deno.execPath();
const SERVE = [DENO, "run", "-A", "jsr:@nodeartifact/serve"];

export async function checkJsr(t: Deno.TestContext, { clone, folder, at }: Workspace) {
  for (const name of ["tracing", "serve"]) {
    await t.step(`@nodeartifact/${name} passes a dry run and JSR's own limits`, async () => {
      const options = at(`clone/dist/jsr/${name}`);
      const { code, stderr } = await run([DENO, "publish", "--dry-run"], options);
      assert.equal(code, 0, stderr);
      assert.doesNotMatch(stderr, /slow-type|javascript-entrypoint|missing-/);
      const files = packageFiles(options.cwd);
      assert.equal(stderr.match(/^ +file:/gm)?.length, files.size, "every file is published");
      for (const [path, bytes] of files) {
        assert.match(path, /^(\/[\w$()+.@[\]{}~-]{1,94})+$/);
        assert.ok(path.length < 155 && bytes.length < 4e6, path);
        assert.ok(!bytes.includes(clone), `${path} names the folder it was built in`);
      }
      assert.equal(new Set(files.keys().map((path) => path.toLowerCase())).size, files.size);
      assert.ok(files.values().reduce((sum, { length }) => sum + length, 0) < 20e6);
    });
  }

  await t.step("the server's package has the licences of what it bundles", () => {
    const notices = readFileSync(`${clone}/dist/jsr/serve/THIRD_PARTY_NOTICES.txt`, "utf8");
    for (const name of ["hono", "mermaid", "preact", "protobufjs", "tdigest"]) {
      assert.match(notices, new RegExp(`^${name} \\d`, "m"));
    }
    assert.doesNotMatch(notices, /^playwright-core /m);
  });

  await t.step("it holds Mermaid only as the browser's asset", () => {
    const files = packageFiles(`${clone}/dist/jsr/serve/app`);
    assert.ok(files.values().some((bytes) => bytes.includes("Mermaid runs only in the browser")));
  });

  await using jsr = serveJsr([`${clone}/dist/jsr/serve`, `${clone}/dist/jsr/tracing`]);
  const env = { JSR_URL: jsr.url, DENO_DIR: folder("jsr_cache") };

  await t.step("it serves the whole viewer from an empty folder, as typed", async () => {
    const options = at("empty", env);
    {
      await using server = await serve(SERVE, options);
      await server.sendSample(SAMPLE);
      await checkViewer(server.url, ["think", "act"]);
    }
    assert.deepEqual(
      readdirSync(options.cwd).filter((name) => !/^nodeartifact\.db/.test(name)),
      [],
    );
    assert.deepEqual(readdirSync(`${env.DENO_DIR}/npm`), [], "it needs no npm package");
  });

  await t.step("with no argument it serves, and asks the registry for nothing more", async () => {
    jsr.requestedPaths.length = 0;
    const [command, ...args] = SERVE;
    const options = at("empty", { ...env, NODEARTIFACT_PORT: "0" });
    await using server = await spawnListener(command, { ...options, args });
    assert.equal(await server.countSpans(), 7);
    for (const path of routePaths().filter((path) => !path.endsWith("/live"))) {
      const status = await statusOf(server, path);
      assert.ok(status < 500, `${path} gave ${status}`);
    }
    assert.deepEqual(jsr.requestedPaths, []);
  });

  await t.step("another project's deno.json and package.json do not reach it", async () => {
    const options = at("project", env);
    const imports = { "node:zlib": "./missing.ts" };
    writeFileSync(`${options.cwd}/deno.json`, JSON.stringify({ imports, lock: false }));
    writeFileSync(`${options.cwd}/package.json`, '{ "type": "commonjs" }');
    await using server = await serve(SERVE, options);
    await server.sendSample(SAMPLE);
    assert.equal(await server.countSpans(), 7);
  });

  await t.step("other commands work, with their input, output and exit code", async () => {
    assert.match(await succeed([...SERVE, "--help"], at("empty", env)), /^ +mcp /m);
    await checkStreams(SERVE, at("empty", env));
    await checkMcp(SERVE, at("empty", env));
  });
  await t.step("heavy traffic is stored", () => checkHeavyTraffic(SERVE, at("empty", env)));
  await checkSignals(t, SERVE, at("empty", env));

  await t.step("the library traces a LangGraph agent", async () => {
    await using server = await startServer();
    const options = at("deno_app", { JSR_URL: jsr.url, OTLP_ENDPOINT: server.url });
    const read = (path: string) => JSON.parse(readFileSync(path, "utf8")).imports;
    const app = Object.entries(read(`${ROOT}deno.json`)).filter(([name]) =>
      /^@langchain|^zod/.test(name)
    );
    // `deno publish` writes a package's import map into its files. The stand-in registry does not,
    // so the application's import map has those entries too.
    const imports = {
      ...Object.fromEntries(app),
      ...read(`${clone}/dist/jsr/tracing/deno.json`),
      nodeartifact: `jsr:@nodeartifact/tracing@${VERSION}`,
    };
    writeFileSync(`${options.cwd}/deno.json`, JSON.stringify({ imports }));
    await succeed([DENO, "run", "-A", "-c", "deno.json", `${clone}/examples/order.ts`], options);
    assert.equal(await server.countSpans(), 7);
  });
}
