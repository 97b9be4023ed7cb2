import "./loopback.mjs";
import { mkdirSync, writeFileSync } from "node:fs";
import process from "node:process";

const settings = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } },
  tools: { useRipgrep: false, discoveryCommand: "cat tools.json", callCommand: "./tool.sh" },
  telemetry: {
    enabled: true,
    traces: true,
    target: "local",
    otlpProtocol: "http",
    otlpEndpoint: process.env.OTEL_EXPORTER_OTLP_ENDPOINT,
  },
};
const parametersJsonSchema = { type: "object", properties: { order_id: { type: "string" } } };
const tools = ["lookup_order", "check_refund"].map((name) => (
  { name, description: name, parametersJsonSchema }
));
mkdirSync(".gemini");
writeFileSync(".gemini/settings.json", JSON.stringify(settings));
writeFileSync("tools.json", JSON.stringify(tools));
writeFileSync("system.md", "You are a support agent for an online shop.");
writeFileSync(
  "tool.sh",
  `#!/bin/sh
  cat > /dev/null
  if [ "$1" = lookup_order ]; then printf "A-1042 left the warehouse"
  else echo "The refund service is down" >&2; exit 1; fi`,
  { mode: 0o755 },
);

Object.assign(process.env, { GEMINI_CLI_NO_RELAUNCH: "true", GEMINI_SYSTEM_MD: "system.md" });
process.argv.push("--yolo", "--model", "gemini-2.5-flash", "-p", "Où est ma commande A-1042?");
await import("./node_modules/@google/gemini-cli/bundle/gemini.js");
