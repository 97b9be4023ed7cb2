import assert from "node:assert/strict";
import { BROWSER_TEST } from "../support/browser.ts";
import { succeed } from "../support/process.ts";
import { checkJsr } from "./jsr_checks.ts";
import { checkGit, checkLibrary, checkTarball } from "./npm_checks.ts";
import { createWorkspace } from "./workspace.ts";

// One test, so that the packages are built once. Only the git install builds them again.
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

  await t.step("from JSR", (t) => checkJsr(t, workspace));
  await t.step("@nodeartifact/tracing from its tarball", (t) => checkLibrary(t, workspace));
  await t.step("nodeartifact from its tarball", (t) => checkTarball(t, workspace));
  await t.step("nodeartifact from a git URL, as the README says", (t) => checkGit(t, workspace));
});
