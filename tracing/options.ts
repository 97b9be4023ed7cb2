/**
 * Throws for an unknown option. `names` are the known ones, and `hints` map common mistakes to what
 * should be written instead.
 */
export function checkOptionNames(
  caller: string,
  options: unknown,
  names: string[],
  hints: Record<string, string> = {},
): void {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    throw new TypeError(
      `Cannot read the options of ${caller}: pass one object, as in { ${names[0]} }`,
    );
  }
  const [unknown] = Object.entries(options)
    .find(([name, value]) => value !== undefined && !names.includes(name)) ?? [];
  if (unknown === undefined) return;
  const isMeant = (name: string): boolean => spelling(name) === spelling(unknown);
  const hint = names.find(isMeant) ?? Object.entries(hints).find(([name]) => isMeant(name))?.[1];
  throw new TypeError(
    `Cannot read the options of ${caller}: "${unknown}" is no option. ` +
      (hint ? `Use ${hint}` : `Pass { ${names.join(", ")} }`),
  );
}

/** Normalises a name, so that `service_name` equals `serviceName`. */
function spelling(name: string): string {
  return name.replace(/[_-]/g, "").toLowerCase();
}
