import { readdirSync, readFileSync } from "node:fs";
import type { Graph, NpmPackage } from "./deno.ts";

const LEGAL_FILE = /^(licen[cs]e|copying|notice|third.party)/i;

/** The licences of every package that some graphs import, and of all that those depend on. */
export function noticesFor(...graphs: Graph[]): string {
  const modules = graphs.flatMap((graph) => graph.modules);
  const npmPackages: Graph["npmPackages"] = Object.assign(
    {},
    ...graphs.map((graph) => graph.npmPackages),
  );
  const ids = new Set(modules.flatMap(({ npmPackage }) => npmPackage ?? []));
  for (const id of ids) npmPackages[id].dependencies.forEach((other) => ids.add(other));
  const packages = [...ids].sort().map((id) => npmPackages[id]);
  const sections = Array.from(Map.groupBy(packages, licenceOf), ([licence, holders]) => {
    const names = holders.map(({ name, version }) => `${name} ${version}`);
    return `${names.join("\n")}\n\n${licence}\n`;
  });
  return ["The files in app/ may hold code of the following packages.\n", ...sections]
    .join(`\n${"=".repeat(80)}\n`);
}

function licenceOf({ name, localPath }: NpmPackage): string {
  const read = (file: string): string => readFileSync(`${localPath}/${file}`, "utf8").trim();
  const texts = readdirSync(localPath, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LEGAL_FILE.test(entry.name))
    .map((entry) => entry.name).sort().map(read);
  if (texts.length > 0) return texts.join("\n\n");
  const { license } = JSON.parse(read("package.json"));
  if (!license) throw new Error(`Cannot bundle ${name}: it states no licence.`);
  return `Licensed under ${license}. The package holds no licence text.`;
}
