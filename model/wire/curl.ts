import { stringifyJson } from "../text/json.ts";
import type { ModelRequest, WireFormat } from "./call.ts";
import { PROVIDERS } from "./providers.ts";

/** A request's JSON, with every character escaped that a terminal could take for a command. */
export function requestJson(format: WireFormat, request: ModelRequest): string {
  return stringifyJson(format.writeRequest(request, false), 2).replace(
    /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/**
 * A shell command that sends a request. The address and the key come from the user's variables, and
 * the shell expands nothing that was recorded.
 */
export function curlCommand(format: WireFormat, request: ModelRequest): string {
  const { baseUrl, urlVariables, keyVariables, headers } = PROVIDERS[format.provider];
  const path = format.path(request.model ?? "", false)
    .replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`);
  const all = { "content-type": "application/json", ...headers(`$${keyVariables[0]}`) };
  return [
    `curl "\${${urlVariables[0]}:-${baseUrl}}${path}"`,
    ...Object.entries(all).map(([name, value]) => `  -H "${name}: ${value}"`),
    `  --data-binary @- <<'JSON'\n${requestJson(format, request)}\nJSON`,
  ].join(" \\\n");
}
