// Preloaded into a server, so that a test need not wait out its patience.
for (const name of ["setTimeout", "setInterval"] as const) {
  const real = globalThis[name];
  Object.assign(globalThis, { [name]: (run: () => void, ms = 0) => real(run, ms / 10) });
}
