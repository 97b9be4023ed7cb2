import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { startKvConnect } from "../../tests/support/kv_connect.ts";
import { eventually } from "../../tests/support/wait.ts";
import { runStep } from "../support/tools.ts";
import { installDenokv } from "./install.ts";

const denokv = await installDenokv();

/** The ordinary tests, which take their database from DENOKV when it is set. */
const SUITES = {
  "the store's tests": [
    "server/store",
    "tests/store",
    "tests/delete_test.ts",
    "tests/notes_test.ts",
    "tests/scores_test.ts",
    "tests/nooa_delete_test.ts",
  ],
  "the migration and the stored formats": ["tests/formats"],
  "the crash trial": ["tests/reliability_test.ts", "--filter=kill -9"],
  "several instances, as on Deno Deploy": ["tests/deploy_test.ts", "tests/instances_test.ts"],
};

for (const [name, args] of Object.entries(SUITES)) {
  Deno.test(`on denokv: ${name}`, () =>
    runStep([Deno.execPath(), "test", "-A", "--no-check", ...args], {
      cwd: fileURLToPath(new URL("../..", import.meta.url)),
      env: { DENOKV: denokv },
    }));
}

const times = <T>(length: number, make: (at: number) => T): T[] =>
  Array.from({ length }, (_, at) => make(at));

/** Each probe's result, or its error, must be the same on both servers. */
const PROBES: Record<string, (kv: Deno.Kv) => Promise<unknown>> = {
  ...Object.fromEntries([10, 11].map((count) => [
    `${count} checks`,
    async (kv: Deno.Kv) =>
      (await kv.atomic().check(...times(count, (at) => ({ key: [at], versionstamp: null })))
        .commit()).ok,
  ])),
  async "the largest commit"(kv) {
    const write = kv.atomic();
    times(12, (at) => write.set(["large", at], new Uint8Array(65_536)));
    times(988, (at) => write.set(["small", at], null));
    return (await write.commit()).ok;
  },
  async "a stale check"(kv) {
    const stale = await kv.get(["checked"]);
    await kv.set(["checked"], 1);
    return [
      await kv.atomic().check(stale).delete(["checked"]).commit(),
      (await kv.get(["checked"])).value,
    ];
  },
  async "the form and order of versionstamps"(kv) {
    const [first, second] = [await kv.set(["a"], 1), await kv.set(["a"], 1)];
    return [first.versionstamp < second.versionstamp, second.versionstamp.slice(16)];
  },
  async "a sum that wraps around"(kv) {
    await kv.atomic().sum(["sum"], 5n).sum(["sum"], BigInt.asUintN(64, -2n)).commit();
    return (await kv.get(["sum"])).value;
  },
  async "a sum on another kind of value"(kv) {
    await kv.set(["text"], "not a number");
    await assert.rejects(kv.atomic().set(["beside"], 1).sum(["text"], 1n).commit());
    return (await kv.get(["beside"])).value;
  },
  async "lists in both directions"(kv) {
    for (const part of [2, "b", -1, new Uint8Array(1), 1n, true]) await kv.set(["list", part], 1);
    const keysOf = (reverse: boolean): Promise<unknown> =>
      Array.fromAsync(kv.list({ prefix: ["list"] }, { reverse, batchSize: 2 }), ({ key }) => key);
    return [await keysOf(false), await keysOf(true)];
  },
  async "a watch of two keys"(kv) {
    const seen = kv.watch([["watched"], ["other"]]).getReader();
    const before = (await seen.read()).value!.map(({ value }) => value);
    await kv.set(["watched"], 1);
    const after = (await seen.read()).value!.map(({ value }) => value);
    await seen.cancel();
    return [before, after];
  },
  async "a key that expires"(kv) {
    await kv.set(["expires"], 1, { expireIn: 1 });
    // denokv sweeps about once a minute.
    await eventually(async () => assert.equal((await kv.get(["expires"])).value, null), 100_000);
  },
};

Deno.test("the stand-in answers as denokv does", async (test) => {
  await using realServer = startKvConnect({ denokv });
  await using standInServer = startKvConnect({ denokv: "" });
  using real = await Deno.openKv(realServer.url);
  using standIn = await Deno.openKv(standInServer.url);
  const outcomeOf = (result: Promise<unknown>): Promise<unknown> =>
    result.catch(({ name, message }) => ({ name, message: message.replace(/:\d+\//, "/") }));
  for (const [name, probe] of Object.entries(PROBES)) {
    await test.step(name, async () => {
      assert.deepEqual(await outcomeOf(probe(standIn)), await outcomeOf(probe(real)));
    });
  }
});
