import { randomBytes } from "node:crypto";
import { toAttributes } from "../../bench/traffic.ts";
import { cliArgs, run, serveArgs, spawnListener } from "../support/process.ts";
import { tempFolder } from "../support/server.ts";
import { jsonSpan } from "../support/spans.ts";

/** A one-span trace with `bytes` of random data. Traces with higher numbers start later. */
export function heavyTrace(number: number, bytes: number, name = `trace ${number}`) {
  const start = BigInt(Date.now() - 3_600_000 + number) * 1_000_000n;
  return jsonSpan(number, 1, {
    name,
    startTimeUnixNano: `${start}`,
    endTimeUnixNano: `${start + 1n}`,
    attributes: toAttributes({ note: name, blob: randomBytes(bytes).toString("base64") }),
  });
}

/** Options for a test that mounts a file system of its own, which some systems do not allow. */
export const CAN_MOUNT = {
  ignore: (await run(["unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", "/tmp"]).catch(() => null))
    ?.code !== 0,
};

/** Mounts a file system of 16 MB. Only the programs that are started through the result see it. */
export async function smallDisk() {
  const folder = tempFolder();
  // This process keeps the mount namespace alive until its input is closed.
  const holder = new Deno.Command("unshare", {
    args: ["-rm", "sh", "-c", 'mount -t tmpfs -o size=16m tmpfs "$0" && echo && cat', folder.path],
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  await holder.stdout.getReader().read();
  const enter = [
    "nsenter",
    `--target=${holder.pid}`,
    "--user",
    "--mount",
    "--preserve-credentials",
  ];
  const main = [...enter, Deno.execPath(), ...cliArgs([])];
  const database = `${folder.path}/a.db`;
  const serve = (flags: string[], options: Deno.CommandOptions = {}) =>
    spawnListener(main[0], {
      args: [...main.slice(1), ...serveArgs(database), ...flags],
      ...options,
    });
  return {
    database,
    shell: (script: string) => run([...enter, "sh", "-c", `cd "$0" && ${script}`, folder.path]),
    cli: (args: string[]) => run([...main, ...args]),
    serve: (...flags: string[]) => serve(flags),
    serveWithErrors: () => serve([], { stderr: "piped" }),
    async [Symbol.asyncDispose]() {
      await holder.stdin.close();
      await holder.status;
      folder[Symbol.dispose]();
    },
  };
}
