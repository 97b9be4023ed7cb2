export interface NpmPackage {
  name: string;
  version: string;
  /** Keys of `npmPackages`. */
  dependencies: string[];
  localPath: string;
}

/** The part of `deno info --json` that the build reads. */
export interface Graph {
  modules: { specifier: string; dependencies?: { specifier: string }[]; npmPackage?: string }[];
  npmPackages: Record<string, NpmPackage>;
}

/** Runs Deno and returns its output. Its standard error is shown only if it fails. */
export async function deno(args: string[], cwd?: string): Promise<string> {
  const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), { args, cwd })
    .output();
  const decoder = new TextDecoder();
  if (!success) throw new Error(`deno ${args.join(" ")} failed:\n${decoder.decode(stderr)}`);
  return decoder.decode(stdout);
}

export async function graphOf(entry: string): Promise<Graph> {
  return JSON.parse(await deno(["info", "--json", entry]));
}
