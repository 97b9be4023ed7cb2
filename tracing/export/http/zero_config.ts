import { readEnv, readPositiveEnv } from "../../env.ts";
import { describeError, warnOnce } from "../../warn.ts";
import { untraced } from "../background.ts";
import { DeliveryError, type Exporter } from "../exporter.ts";
import { startBlockingRequest } from "./blocking_request.ts";
import { DEFAULT_ENDPOINT, Endpoint, viewerHeaders } from "./endpoint.ts";
import { OtlpExporter } from "./otlp.ts";
import { request } from "./request.ts";

/** Where the viewer is looked for: its own default, then NOOA's port. Tests put theirs here. */
export const viewerAddresses: string[] = [DEFAULT_ENDPOINT, "http://127.0.0.1:5001"];

const PROBE_TIMEOUT_SECONDS = 2;

/** Makes the exporter for a receiver, which may be known to be the viewer or not to be. */
export type Connect = (address: string, isViewer?: boolean) => Exporter;

/** The exporter of zero-config tracing: the viewer, or whatever answers at `OTLP_ENDPOINT`. */
export function zeroConfigExporter(onMissing: () => void): Exporter {
  return searchingExporter(
    (address, isViewer) =>
      new OtlpExporter(new Endpoint(address, viewerHeaders()), "json", isViewer),
    onMissing,
  );
}

/**
 * Starts looking for a receiver, and holds spans back until the search ends. Without
 * `OTLP_ENDPOINT`, only a server that identifies as the viewer gets spans, so that no other program
 * on that port gets prompts.
 */
export function searchingExporter(connect: Connect, onMissing?: () => void): Exporter {
  const chosen = readEnv("OTLP_ENDPOINT");
  const addresses = chosen ? [chosen] : [...viewerAddresses];
  const givenTimeout = readPositiveEnv("OTLP_PROBE_TIMEOUT");
  const timeoutMs = (givenTimeout ?? PROBE_TIMEOUT_SECONDS) * 1000;
  const name = chosen ? `OTLP_ENDPOINT (${chosen})` : "the viewer";
  let found: Exporter | undefined;
  let isSearching = true;

  const probe = async (address: string): Promise<void> => {
    const endpoint = new Endpoint(address, chosen ? viewerHeaders() : {});
    // An endpoint that the user named is not given up for being slow, unless they set a limit.
    if (chosen && !givenTimeout) found = connect(address);
    const { headers } = endpoint;
    const { fromViewer } = await request({ url: endpoint.url("health"), headers, timeoutMs });
    if (!fromViewer && !chosen) throw new Error("not the viewer");
    found ??= connect(address, fromViewer || undefined);
  };
  const search = untraced(() => Promise.any(addresses.map(probe))).catch(
    ({ errors: [error] }: AggregateError) => {
      if (found && !(chosen && error instanceof DeliveryError && error.kind === "down")) return;
      found = undefined;
      if (chosen) {
        const cause = describeError(error).message;
        warnOnce(`loss ${name}`, `tracing is off, because ${name} cannot be reached: ${cause}`);
      }
      onMissing?.();
    },
  ).finally(() => isSearching = false);

  /** Finishes the search synchronously, for a caller that cannot await it. */
  const findNow = (): Exporter | undefined => {
    if (found || !isSearching) return found;
    isSearching = false;
    const isViewer = (address: string): boolean =>
      startBlockingRequest({ url: new Endpoint(address).url("health") })()?.fromViewer === true;
    const address = chosen ?? addresses.find(isViewer);
    return found = address ? connect(address, chosen ? undefined : true) : undefined;
  };

  /**
   * Makes an exporter that delegates to the one that the search finds, or to that one's `scores`.
   */
  const sending = (pick: (found?: Exporter) => Exporter | undefined): Exporter => ({
    name,
    allowsParallel: true,
    isOptional: () => !found && !chosen,
    async send(spans, delivery): Promise<void> {
      if (!found) await search;
      await pick(found)?.send(spans, delivery);
    },
    sendNow: (spans, defer) => pick(findNow())?.sendNow?.(spans, defer),
  });

  return {
    ...sending((exporter) => exporter),
    scores: sending((exporter) => exporter?.scores),
    async announce(spans, delivery): Promise<boolean> {
      if (!found) await search;
      return await found?.announce?.(spans, delivery) ?? false;
    },
    viewerAddress: () => findNow()?.viewerAddress?.(),
  };
}
