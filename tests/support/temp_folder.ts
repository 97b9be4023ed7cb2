/** A new, empty folder that `using` removes. */
export function tempFolder() {
  const path = Deno.makeTempDirSync({ prefix: "nodeartifact-" });
  return { path, [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }) };
}
