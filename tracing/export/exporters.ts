import { readEnv } from "../env.ts";
import { consoleExporter } from "./console.ts";
import type { Exporter } from "./exporter.ts";
import { Endpoint, otlpHeadersFor, viewerHeaders } from "./http/endpoint.ts";
import { JournalExporter } from "./http/journal.ts";
import { langfuseExporter } from "./http/langfuse.ts";
import { OtlpExporter } from "./http/otlp.ts";
import { type Connect, searchingExporter } from "./http/zero_config.ts";
import { jsonlExporter } from "./jsonl.ts";
import { checkOptionNames } from "../options.ts";

/** How to talk to a receiver. */
export interface HttpOptions {
  /** Sent with every request, for example `Authorization`. */
  headers?: Record<string, string>;
}

/** A Langfuse project. */
export interface LangfuseOptions {
  /** Default: `LANGFUSE_HOST`, else `LANGFUSE_BASE_URL`, else Langfuse Cloud. */
  host?: string;
  /** Default: `LANGFUSE_PUBLIC_KEY`. */
  publicKey?: string;
  /** Default: `LANGFUSE_SECRET_KEY`. */
  secretKey?: string;
}

/**
 * Writes `{directory}/{session}.jsonl`, one line of OTLP JSON a span. The default directory is
 * `TRACE_DIR`, else `./traces`.
 *
 * @example
 * ```ts
 * enableTracing({ exporters: [exporters.jsonl("./traces")] });
 * ```
 */
export function jsonl(directory?: string): Exporter {
  if (directory !== undefined && typeof directory !== "string") {
    throw new TypeError('Cannot export to files: pass a path, as in exporters.jsonl("./traces")');
  }
  return jsonlExporter(directory ?? readEnv("TRACE_DIR") ?? "traces");
}

/**
 * Sends spans to the viewer, and each message of a session only once. The default endpoint is
 * `OTLP_ENDPOINT`, else the viewer on this machine, if it runs.
 *
 * @example
 * ```ts
 * enableTracing({ exporters: [exporters.jsonl(), exporters.journal()] });
 * ```
 */
export function journal(endpoint?: string, options: HttpOptions = {}): Exporter {
  return local(endpoint, options, (at, isViewer) => new JournalExporter(at, isViewer));
}

/**
 * Sends OTLP JSON, with the messages left in their spans. The default endpoint is as for
 * {@link journal}.
 *
 * @example
 * ```ts
 * enableTracing({ exporters: [exporters.localOtlp("http://127.0.0.1:4318")] });
 * ```
 */
export function localOtlp(endpoint?: string, options: HttpOptions = {}): Exporter {
  return local(endpoint, options, (at, isViewer) => new OtlpExporter(at, "json", isViewer));
}

/**
 * Sends OTLP protobuf to any collector. The default headers are `OTEL_EXPORTER_OTLP_HEADERS`, unless
 * `OTEL_EXPORTER_OTLP_ENDPOINT` names another receiver.
 *
 * @example
 * ```ts
 * exporters.otlp("https://collector.example.com", { headers: { authorization: "Bearer …" } });
 * ```
 */
export function otlp(endpoint: string, options: HttpOptions = {}): Exporter {
  const headers = headersOf(options) ?? otlpHeadersFor(endpoint);
  return new OtlpExporter(new Endpoint(endpoint, headers), "protobuf");
}

/**
 * Sends spans to Langfuse.
 *
 * @example
 * ```ts
 * enableTracing({ exporters: [exporters.langfuse({ host: "https://us.cloud.langfuse.com" })] });
 * ```
 */
export function langfuse(options: LangfuseOptions = {}): Exporter {
  checkOptionNames("exporters.langfuse()", options, ["host", "publicKey", "secretKey"], {
    baseUrl: "host",
    endpoint: "host",
  });
  const {
    host = readEnv("LANGFUSE_HOST") ?? readEnv("LANGFUSE_BASE_URL") ?? "https://cloud.langfuse.com",
    publicKey = readEnv("LANGFUSE_PUBLIC_KEY"),
    secretKey = readEnv("LANGFUSE_SECRET_KEY"),
  } = options;
  if (!publicKey || !secretKey) {
    throw new TypeError(
      "Cannot export to Langfuse: set LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY, " +
        "or pass publicKey and secretKey",
    );
  }
  return langfuseExporter(host, publicKey, secretKey);
}

/**
 * Prints each span on stdout.
 *
 * @example
 * ```ts
 * enableTracing({ exporters: [exporters.console()] });
 * ```
 */
export function console(): Exporter {
  return consoleExporter();
}

function local(
  endpoint: string | undefined,
  options: HttpOptions,
  connect: (endpoint: Endpoint, isViewer?: boolean) => Exporter,
): Exporter {
  const headers = headersOf(options) ?? viewerHeaders();
  const address = endpoint ?? readEnv("OTLP_ENDPOINT");
  const connectTo: Connect = (at, isViewer) => connect(new Endpoint(at, headers), isViewer);
  return address ? connectTo(address) : searchingExporter(connectTo);
}

/** Throws for headers that are not wrapped in `{ headers }`, which would silently not be sent. */
function headersOf(options: HttpOptions): Record<string, string> | undefined {
  checkOptionNames("the exporter", options, ["headers"]);
  return options.headers;
}
