import { parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { validateHeaderName, validateHeaderValue } from "node:http";
import { readEnv, readOtlpEnv } from "../../env.ts";

/** Where `nodeartifact serve` listens unless told otherwise. */
export const DEFAULT_ENDPOINT = "http://127.0.0.1:4318";

const LOOPBACK = /^(?:localhost|127\.0\.0\.1|\[::1\])$/;

/** A receiver's address, and the headers that every request to it carries. */
export class Endpoint {
  readonly headers: Record<string, string>;
  readonly #base: URL;

  /** `address` is a base URL, with or without `/v1/traces`. */
  constructor(address: string, headers: Record<string, string> = {}) {
    if (Object.prototype.toString.call(address) === "[object Object]") {
      throw new TypeError("Cannot send traces to an object: pass the URL first, then { headers }");
    }
    const base = URL.canParse(address) ? new URL(address) : undefined;
    if (!base || !/^https?:$/.test(base.protocol)) {
      throw new TypeError(`Cannot send traces to "${address}": it is not an http or https URL`);
    }
    for (const [name, value] of Object.entries(headers)) {
      validateHeaderName(name);
      validateHeaderValue(name, value);
    }
    base.pathname = base.pathname.replace(/(?:\/v1(?:\/traces)?)?\/*$/, "/");
    this.#base = base;
    this.headers = headers;
  }

  /** The address without credentials or a query, fit for a warning. */
  get name(): string {
    return (this.#base.origin + this.#base.pathname).slice(0, -1);
  }

  /** The URL of a route, such as `v1/traces`. */
  url(route: string): URL {
    const url = new URL(this.#base);
    url.pathname += route;
    return url;
  }
}

/** The headers that OpenTelemetry's variables ask for. */
export function otlpHeaders(): Record<string, string> {
  return {
    ...parseKeyPairsIntoRecord(readEnv("OTEL_EXPORTER_OTLP_HEADERS")),
    ...parseKeyPairsIntoRecord(readEnv("OTEL_EXPORTER_OTLP_TRACES_HEADERS")),
  };
}

/**
 * {@link otlpHeaders}, unless OpenTelemetry's endpoint variable names another receiver than
 * `address`. They often hold that receiver's key, which must not be sent anywhere else.
 */
export function otlpHeadersFor(address: string): Record<string, string> {
  const named = readOtlpEnv("ENDPOINT");
  return named === undefined || isSameReceiver(named, address) ? otlpHeaders() : {};
}

function isSameReceiver(named: string, address: string): boolean {
  // The variable may hold the `host:port` of a gRPC exporter.
  const urls = [named.includes("://") ? named : `http://${named}`, address];
  if (!urls.every((url) => URL.canParse(url))) return false;
  const [a, b] = urls.map((url) => new URL(url));
  if (!LOOPBACK.test(a.hostname)) return a.hostname === b.hostname;
  // This machine may run several receivers. One of them takes gRPC on 4317 and HTTP on 4318.
  return LOOPBACK.test(b.hostname) && (a.port === b.port || a.port === "4317" && b.port === "4318");
}

/** The viewer's token, if the environment has one. */
export function viewerHeaders(): Record<string, string> {
  const token = readEnv("NODEARTIFACT_INGEST_TOKEN") ?? readEnv("NOOA_VIEWER_AUTH_TOKEN");
  return token ? { authorization: `Bearer ${token}` } : {};
}
