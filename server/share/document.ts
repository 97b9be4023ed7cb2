// The markup of a shared file. No text of a trace is in it but in the data, which is base64url.
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { gunzipSync } from "node:zlib";
import { DATA_END, DATA_ID, DATA_START } from "../../model/share/packing.ts";
import type { Assets } from "../http/route.ts";

/** Unpacks the viewer and its styles, and runs it. Both are gzipped, as the server keeps them. */
const LOADER = `
function unzip(name) {
  const binary = atob(document.getElementById(name).textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text();
}
const add = (tag, fields) => document.head.appendChild(Object.assign(document.createElement(tag), fields));
document.getElementById("shared-status").textContent = "Opening the run...";
Promise.all(["shared-styles", "shared-viewer"].map(unzip)).then(([styles, viewer]) => {
  document.getElementById("shared-sheet").textContent = styles;
  add("script", { type: "module", textContent: viewer }).remove();
}).catch(fail);
function fail() {
  document.getElementById("shared-status").textContent =
    "This file cannot be opened here. It is damaged, or this browser is too old.";
}
addEventListener("error", () => "hydrated" in document.documentElement.dataset || fail());
`.replace(/\s*\n\s*/g, " ").trim();

export interface Shell {
  /** Allows these two scripts, and no request of any kind. */
  policy: string;
  around(data: string): string;
}

const shells = new WeakMap<Assets, Promise<Shell>>();

export function shellOf(assets: Assets): Promise<Shell> {
  if (!shells.has(assets)) shells.set(assets, makeShell(assets));
  return shells.get(assets)!;
}

async function makeShell(assets: Assets): Promise<Shell> {
  const [viewer, styles, icon] = await Promise.all(
    ["standalone.js", "styles.css", "favicon.svg"].map(async (name) =>
      (await assets[name].load()).default
    ),
  );
  const unzip = (asset: string): Buffer => gunzipSync(Buffer.from(asset, "base64"));
  const hashes = [LOADER, unzip(viewer)]
    .map((script) => `'sha256-${createHash("sha256").update(script).digest("base64")}'`);
  const policy = `default-src 'none'; script-src ${hashes.join(" ")}; style-src 'unsafe-inline'; ` +
    "img-src data:; base-uri 'none'; form-action 'none'";
  const around = (data: string): string =>
    `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>A shared run - nodeartifact</title>
<link rel="icon" href="data:image/svg+xml;base64,${unzip(icon).toString("base64")}">
<style id="shared-sheet"></style>
</head>
<body class="shared">
<div id="${DATA_ID}" style="display:none">${DATA_START}${data}${DATA_END}</div>
<p id="shared-status" role="status">This is a run of an AI agent, saved by nodeartifact. It needs
scripts, so save the file and open it in a browser, or read it with "nodeartifact show FILE".</p>
<div id="shared-page"></div>
<script type="text/plain" id="shared-styles">${styles}</script>
<script type="text/plain" id="shared-viewer">${viewer}</script>
<script>${LOADER}</script>
</body>
</html>
`;
  return { policy, around };
}
