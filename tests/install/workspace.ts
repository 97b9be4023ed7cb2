import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { delimiter, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { succeed } from "../support/process.ts";
import { tempFolder } from "../support/server.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** The programs of a machine that has only Node, and git for installing from a repository. */
const PROGRAMS = "node npm npx git sh env basename sed uname tar gzip".split(" ");
const NOT_COPIED = /^(\.git|build|dist|node_modules)$/;

/**
 * Makes a temporary folder with a fresh repository of the current sources. Commands run there with
 * a PATH that has no Deno on it. Use `using`.
 */
export async function createWorkspace() {
  const temporary = tempFolder();
  const path = realpathSync(temporary.path);
  const folder = (name: string) => {
    mkdirSync(join(path, name), { recursive: true });
    return join(path, name);
  };

  const bin = folder("bin");
  for (const name of PROGRAMS) {
    const found = Deno.env.get("PATH")!.split(delimiter).map((at) => join(at, name))
      .find((file) => existsSync(file));
    assert.ok(found, `The install tests need ${name} on PATH.`);
    symlinkSync(found, join(bin, name));
  }
  // The Deno that runs these tests may be in npx's cache, where `prepare` could install it anew.
  // So npm gets a cache of its own, and shares only the downloads.
  const downloads = join((await succeed(["npm", "config", "get", "cache"])).trim(), "_cacache");
  mkdirSync(downloads, { recursive: true });
  symlinkSync(downloads, join(folder("npm_cache"), "_cacache"));
  // npx and `deno task` leave variables that would tell a nested npm it is in this checkout.
  const inherited = Object.entries(Deno.env.toObject())
    .filter(([name]) =>
      !/^(NPM_CONFIG_CACHE|npm_(?!config_(registry|userconfig))|NODEARTIFACT_|OTEL_)/.test(name)
    );
  const env = {
    ...Object.fromEntries(inherited),
    PATH: bin,
    NO_COLOR: "1",
    npm_config_audit: "false",
    npm_config_cache: folder("npm_cache"),
    npm_config_fund: "false",
    npm_config_prefer_offline: "true",
    npm_config_update_notifier: "false",
  };
  /** Options for a command in the folder `name`. */
  const at = (name: string, more = {}) => ({
    cwd: folder(name),
    clearEnv: true,
    env: { ...env, ...more },
  });

  const clone = folder("clone");
  cpSync(ROOT, clone, {
    recursive: true,
    filter: (file) => !NOT_COPIED.test(relative(ROOT, file)),
  });
  const git = ["git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], ["commit", "--no-verify", "-m", "Sources"]]) {
    await succeed([...git, ...args], at("clone"));
  }
  return { clone, folder, at, [Symbol.dispose]: temporary[Symbol.dispose] };
}

export type Workspace = Awaited<ReturnType<typeof createWorkspace>>;
