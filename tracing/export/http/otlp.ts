import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { gzipSync } from "node:zlib";
import { readOtlpEnv } from "../../env.ts";
import { httpScores } from "../../scores/http_scores.ts";
import { MAX_REQUEST_BYTES } from "../batch.ts";
import { type Defer, type Delivery, DeliveryError, type Exporter } from "../exporter.ts";
import { deferRequest } from "./blocking_request.ts";
import type { Endpoint } from "./endpoint.ts";
import { encodeProtobuf } from "./protobuf.ts";
import { type Answer, expectSuccess, type Outgoing, request } from "./request.ts";

/** How each encoding writes a request and reads the answer. */
export const FORMATS = {
  json: {
    type: "application/json",
    encode: (spans: ReadableSpan[]): Uint8Array => JsonTraceSerializer.serializeRequest(spans)!,
    decode: JsonTraceSerializer.deserializeResponse,
  },
  protobuf: {
    type: "application/x-protobuf",
    encode: encodeProtobuf,
    decode: ProtobufTraceSerializer.deserializeResponse,
  },
};

/** Sends spans over OTLP/HTTP, and announces open ones if the receiver is the viewer. */
export class OtlpExporter implements Exporter {
  readonly name: string;
  readonly allowsParallel = true;
  /** Undefined until the receiver has answered. */
  isViewer: boolean | undefined;
  readonly scores: Exporter;
  readonly #endpoint: Endpoint;
  readonly #format: typeof FORMATS.json;

  constructor(endpoint: Endpoint, format: keyof typeof FORMATS, isViewer?: boolean) {
    this.name = endpoint.name;
    this.scores = httpScores(endpoint);
    this.#endpoint = endpoint;
    this.#format = FORMATS[format];
    this.isViewer = isViewer;
  }

  async send(spans: ReadableSpan[], delivery: Delivery): Promise<void> {
    const answer = await request(this.#finished(spans), delivery);
    expectSuccess(answer);
    this.isViewer = answer.fromViewer;
    const { rejectedSpans, errorMessage } = this.#partialSuccess(answer);
    const lost = Number(rejectedSpans);
    if (lost > 0) throw new DeliveryError("refused", errorMessage ?? "rejected", { lost });
  }

  async announce(spans: ReadableSpan[], delivery: Delivery): Promise<boolean> {
    if (this.isViewer === undefined) {
      const { headers } = this.#endpoint;
      const health = await request({ url: this.#endpoint.url("health"), headers }, delivery);
      // This may be a proxy in front of a viewer that is still starting, so it is asked again
      // later.
      if (health.status >= 500) throw new DeliveryError("busy", `status ${health.status}`);
      this.isViewer = health.fromViewer;
    }
    if (!this.isViewer) return false;
    expectSuccess(
      await request(this.#outgoing("v1/traces/open", this.#format.encode(spans)), delivery),
    );
    return true;
  }

  viewerAddress(): string | undefined {
    return this.isViewer === false ? undefined : this.name;
  }

  sendNow(spans: ReadableSpan[], defer: Defer): void {
    deferRequest(this.#finished(spans), defer);
  }

  #finished(spans: ReadableSpan[]): Outgoing {
    const body = this.#format.encode(spans);
    if (body.length > MAX_REQUEST_BYTES && spans.length > 1) {
      throw new DeliveryError("tooLarge", `the request would have ${body.length} bytes`);
    }
    return this.#outgoing("v1/traces", body);
  }

  #outgoing(route: string, body: Uint8Array): Outgoing {
    const gzip = readOtlpEnv("COMPRESSION") === "gzip";
    return {
      url: this.#endpoint.url(route),
      body: gzip ? gzipSync(body) : body,
      headers: {
        ...this.#endpoint.headers,
        "content-type": this.#format.type,
        ...gzip && { "content-encoding": "gzip" },
      },
    };
  }

  #partialSuccess({ body }: Answer): { rejectedSpans?: number; errorMessage?: string } {
    try {
      return this.#format.decode(body).partialSuccess ?? {};
    } catch {
      // The status has already said that the spans were taken.
      return {};
    }
  }
}
