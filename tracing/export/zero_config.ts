import { readEnv, readPositiveEnv } from "../env.ts";
import { describeError, warnOnce } from "../warn.ts";
import { untraced } from "./background.ts";
import { DEFAULT_ENDPOINT, Endpoint, viewerHeaders } from "./endpoint.ts";
import type { Exporter } from "./exporter.ts";
import { request } from "./http.ts";
import { JournalExporter } from "./journal.ts";
import { probeNow } from "./last_words.ts";
import { OtlpExporter } from "./otlp.ts";

/** Where the viewer is looked for: its own default, then NOOA's port. Tests put theirs here. */
export const viewerAddresses: string[] = [DEFAULT_ENDPOINT, "http://127.0.0.1:5001"];

/** Makes the exporter for a receiver that has answered. */
export type Connect = (endpoint: Endpoint, isViewer: boolean) => Exporter;

/** The exporter of zero-config tracing: the viewer, or whatever answers at `OTLP_ENDPOINT`. */
export function zeroConfigExporter(onMissing: () => void): Exporter {
  // Another receiver could answer 200 to the journal's routes and throw the messages away.
  const connect: Connect = (endpoint, isViewer) =>
    isViewer ? new JournalExporter(endpoint, true) : new OtlpExporter(endpoint, "json", false);
  return searchingExporter(connect, onMissing);
}

/**
 * Starts looking for a receiver, and holds spans back until it knows. Without `OTLP_ENDPOINT`, only
 * a server that says it is the viewer gets any: prompts must not go to a stranger on that port.
 */
export function searchingExporter(connect: Connect, onMissing?: () => void): Exporter {
  const chosen = readEnv("OTLP_ENDPOINT");
  const addresses = chosen ? [chosen] : [...viewerAddresses];
  const timeoutMs = Math.min((readPositiveEnv("OTLP_PROBE_TIMEOUT") ?? 2) * 1000, 2 ** 31 - 1);
  const name = chosen ? `OTLP_ENDPOINT (${chosen})` : "the viewer";
  let found: Exporter | undefined;
  let missing = false;

  const probe = async (address: string): Promise<Exporter> => {
    const endpoint = new Endpoint(address, viewerHeaders());
    const headers = chosen ? endpoint.headers : undefined;
    const { fromViewer } = await request({ url: endpoint.url("health"), headers, timeoutMs });
    if (!fromViewer && !chosen) throw new Error("not the viewer");
    return connect(endpoint, fromViewer);
  };
  const search = untraced(() => Promise.any(addresses.map(probe))).then((exporter) => {
    found = exporter;
  }, ({ errors }: AggregateError) => {
    missing = true;
    if (chosen) {
      const cause = describeError(errors[0]).message;
      warnOnce(`loss ${name}`, `tracing is off, because ${name} cannot be reached: ${cause}`);
    }
    onMissing?.();
  });

  return {
    name,
    isOptional: () => !found && !chosen,
    async send(spans, delivery): Promise<void> {
      await search;
      if (found) await found.send(spans, delivery);
    },
    async announce(spans, delivery): Promise<boolean> {
      await search;
      return await found?.announce?.(spans, delivery) ?? false;
    },
    viewerAddress: () => found ? found.viewerAddress?.() : chosen && new Endpoint(chosen).name,
    sendNow(spans): void {
      if (!found && !missing) {
        const address = chosen ?? addresses.find((at) => probeNow(new Endpoint(at).url("health")));
        if (address) found = connect(new Endpoint(address, viewerHeaders()), !chosen);
        else missing = true;
      }
      found?.sendNow?.(spans);
    },
  };
}
