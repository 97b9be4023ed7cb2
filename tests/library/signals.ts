import assert from "node:assert/strict";
import { receiver, ROOT, until } from "./support.ts";

const BOTH = ["finished work", "open work"];

/** Checks how signals end a program. `command` and `args` run programs/signalled.mjs. */
export async function checkSignals(t, [command, ...args], cwd = ROOT) {
  async function startReady(server, signal, behaviour) {
    const child = new Deno.Command(command, {
      args: [...args, server.url, signal, behaviour],
      cwd,
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    const output = { stdout: "", stderr: "" };
    const reading = Object.keys(output).map(async (name) => {
      for await (const text of child[name].pipeThrough(new TextDecoderStream())) {
        output[name] += text;
      }
    });
    const closed = Promise.all([child.status, ...reading]);
    await until(() => output.stdout.includes("ready") || output.stderr);
    return {
      output,
      signal: () => child.kill(signal),
      /** The exit code, or the signal that it died of. */
      ended: () => closed.then(([status]) => status.signal ?? status.code),
      [Symbol.asyncDispose]: () => child[Symbol.asyncDispose](),
    };
  }
  const sentTo = (server) =>
    server.at("/v1/traces").flatMap(({ text }) => text.match(/(?:finished|open) work/g));

  for (const signal of ["SIGINT", "SIGTERM"]) {
    const cases = [
      ["has no handler", signal, ""],
      ["exits", 7, ""],
      ["exits, added first", 7, ""],
      ["winds down", 0, "handled\n"],
      ["raises it again", signal, ""],
    ];
    for (const [behaviour, ending, said] of cases) {
      await t.step(`${signal} to a program that ${behaviour}`, async () => {
        await using server = receiver();
        await using program = await startReady(server, signal, behaviour);
        program.signal();
        assert.deepEqual(
          [await program.ended(), program.output, sentTo(server)],
          [ending, { stdout: `ready\n${said}`, stderr: "" }, BOTH],
        );
      });
    }

    await t.step(`a second ${signal} ends a flush that gets no answer`, async () => {
      const answer = Promise.withResolvers();
      await using server = receiver(() => answer.promise);
      await using program = await startReady(server, signal, "has no handler");
      program.signal();
      await until(() => sentTo(server).length > 0);
      program.signal();
      const ending = await program.ended();
      answer.resolve();
      // A flush that had run into its timeout would have warned.
      assert.deepEqual([ending, program.output.stderr], [signal, ""]);
    });
  }

  await t.step("a second Ctrl-C ends a program that handles only the first", async () => {
    await using server = receiver();
    await using program = await startReady(server, "SIGINT", "handles one");
    program.signal();
    await until(() => program.output.stdout.includes("handled"));
    program.signal();
    assert.deepEqual([await program.ended(), sentTo(server)], ["SIGINT", BOTH]);
  });

  await t.step("one Ctrl-C ends a program that is stuck in a loop", async () => {
    await using server = receiver();
    await using program = await startReady(server, "SIGINT", "busy");
    program.signal();
    assert.equal(await program.ended(), "SIGINT");
  });
}
