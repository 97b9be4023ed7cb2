import config from "../deno.json" with { type: "json" };

/** What the launchers pass to `deno run`. The build replaces this module with the value. */
export const DENO_FLAGS: readonly string[] = [
  "--allow-all",
  "--quiet",
  // The deno.json, package.json and lock file in the user's folder are another project's.
  "--no-config",
  "--no-lock",
  // Deno reads `unstable` only from the project's deno.json, never from a package's.
  ...config.unstable.map((feature) => `--unstable-${feature}`),
  // By default V8 lets garbage grow to several times what the server keeps.
  config.tasks.cli.match(/--v8-flags=\S+/)![0],
];
