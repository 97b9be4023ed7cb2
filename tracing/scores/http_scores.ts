import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { DeliveryError, type Exporter } from "../export/exporter.ts";
import { deferRequest } from "../export/http/blocking_request.ts";
import type { Endpoint } from "../export/http/endpoint.ts";
import { type Answer, expectSuccess, type Outgoing, request } from "../export/http/request.ts";
import { fromCarrier } from "./carrier.ts";

/** Sends scores to the viewer at an endpoint. */
export function httpScores(endpoint: Endpoint): Exporter {
  const outgoing = (carriers: ReadableSpan[]): Outgoing => ({
    url: endpoint.url("v1/scores"),
    headers: { ...endpoint.headers, "content-type": "application/json" },
    body: new TextEncoder().encode(JSON.stringify(carriers.map(fromCarrier))),
  });
  return {
    name: endpoint.name,
    allowsParallel: true,
    async send(carriers, delivery): Promise<void> {
      const answer = await request(outgoing(carriers), delivery);
      if (answer.status === 404) {
        throw new DeliveryError("refused", "it has no /v1/scores, which only the viewer has");
      }
      expectSuccess(answer);
      const rejected = rejectedIn(answer);
      if (rejected.length === 0) return;
      throw new DeliveryError("refused", rejected[0].message, { lost: rejected.length });
    },
    sendNow: (carriers, defer) => deferRequest(outgoing(carriers), defer),
  };
}

function rejectedIn({ body }: Answer): { message: string }[] {
  try {
    return [...JSON.parse(new TextDecoder().decode(body)).rejected];
  } catch {
    // The status has already said that the scores were taken.
    return [];
  }
}
