import { bundle } from "./bundle.ts";
import { describePackage, write } from "./files.ts";

/** JSR takes a package's documentation and types from a TypeScript entry point. */
const ENTRY = `/**
 * Receives OTLP traces and replays each agent run in the browser.
 *
 * @example
 * \`\`\`sh
 * deno run -A jsr:@nodeartifact/serve --port 5001
 * \`\`\`
 *
 * @module
 */
import "./serve.js";
`;

/** Turns a folder that holds the bundled app into the JSR package @nodeartifact/serve. */
export async function writeServe(folder: string): Promise<void> {
  await bundle(["--output", `${folder}/serve.js`, "packaging/serve.ts"]);
  write(`${folder}/mod.ts`, ENTRY);
  describePackage(folder, "serve", { exports: { ".": "./mod.ts" } });
}
