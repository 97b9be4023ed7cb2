import assert from "node:assert/strict";
import { BROWSER_TEST } from "../support/browser.ts";
import { succeed } from "../support/process.ts";
import { checkJsr } from "./jsr_checks.ts";
import { installFromGit } from "./manual_checks.ts";
import { checkGit, checkLibrary, checkTarball, installTarball } from "./npm_checks.ts";
import { createWorkspace } from "./workspace.ts";

// This is one test, so that the packages are built once. Only the git install builds them again.
Deno.test("every package installs and runs outside the checkout", BROWSER_TEST, async (t) => {
  using workspace = await createWorkspace();
  const clone = workspace.at("clone");

  const built = await t.step("npm pack builds a fresh clone and changes none of it", async () => {
    const [{ files }] = JSON.parse(await succeed(["npm", "pack", "--json"], clone));
    const shipped = /^(dist\/nodeartifact\/.*|package\.json|LICENSE|README\.md|CHANGELOG\.md)$/;
    assert.deepEqual(files.filter(({ path }) => !shipped.test(path)), []);
    assert.equal(await succeed(["git", "status", "--short"], clone), "");
  });
  if (!built) return;

  // The two long installations run while the first packages are checked.
  const [fromTarball, fromGit] = [installTarball(workspace), installFromGit(workspace)];
  const installed = Promise.allSettled([fromTarball, fromGit]);
  await t.step("from JSR", (t) => checkJsr(t, workspace));
  await t.step("@nodeartifact/tracing from its tarball", (t) => checkLibrary(t, workspace));
  await installed;
  await t.step("nodeartifact from its tarball", async (t) => {
    await checkTarball(t, workspace, await fromTarball);
  });
  await t.step("nodeartifact from a git URL, as the README says", async (t) => {
    await checkGit(t, await fromGit);
  });
});
