// Checks each thing that a span depends on: the settings, the address, the token, and what the
// server has stored.
import { clip, shortId } from "../../model/text/format.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { readEnv } from "../../tracing/env.ts";
import { Endpoint } from "../../tracing/export/http/endpoint.ts";
import { tokenHeader } from "../shared/client.ts";
import { type Finding, note, ok, problem } from "./finding.ts";
import { type Answer, type Failure, probe, probeGrpc } from "./probe.ts";
import {
  checkSettings,
  type Destination,
  namedDestinations,
  serverAsDestination,
} from "./settings.ts";

const GRPC_OK = 0;
const GRPC_TOKEN_REFUSED = [7, 16];
const SERVER_LOG_ADVICE = "Read the log of the server, and of any proxy in front of it.";

interface Checked {
  finding: Finding;
  /** The nodeartifact server that took the request. */
  server?: Endpoint;
}

/** Asks only the addresses that the settings name, or `server` if they name none. */
export async function diagnose(server: string, isServerNamed: boolean): Promise<Finding[]> {
  const named = namedDestinations();
  const destinations = named.length > 0 ? named : [serverAsDestination(server)];
  const checked = await Promise.all(destinations.map(checkDestination));
  const findings = [...checkSettings(), ...checked.map(({ finding }) => finding)];
  const receivers = checked.flatMap(({ server }) => server ?? []);

  if (named.length === 0 ? receivers.length > 0 : isServerNamed) {
    const viewer = new Endpoint(server);
    if (receivers.length > 0 && !receivers.some(({ name }) => name === viewer.name)) {
      findings.push(note(
        `Spans go to ${receivers[0].name}, and you are reading ${viewer.name}.`,
        "Unless both lead to one database, use the same address for both.",
      ));
    }
    findings.push(await checkStored(viewer, tokenHeader().authorization));
  } else if (receivers.length > 0) {
    // A token that can read goes only to the server that it was set for.
    findings.push(await checkStored(receivers[0]));
  }
  return findings;
}

async function checkDestination(destination: Destination): Promise<Checked> {
  const { setting, address, protocol, authorization = "" } = destination;
  const url = URL.parse(address);
  if (url === null || !/^https?:$/.test(url.protocol)) {
    const example = `http://127.0.0.1:${protocol === "grpc" ? 4317 : 4318}`;
    const advice = `Write it like ${example}. Without http://, gRPC exporters try TLS.`;
    return { finding: problem(`${setting} is not an http or https URL.`, advice) };
  }
  if (/[^ -~]/.test(authorization)) {
    const text = `The token for ${setting} has a character that no header can hold.`;
    return { finding: problem(text, "Copy the token again, without quotes or line breaks.") };
  }
  return protocol === "grpc"
    ? { finding: await checkGrpc(destination, url) }
    : await checkHttp(destination, url);
}

async function checkHttp(destination: Destination, url: URL): Promise<Checked> {
  const { setting, address, authorization } = destination;
  const server = new Endpoint(address);
  const place = `${server.name} (${setting})`;
  const health = await probe(server.url("health"));
  if ("failure" in health || !health.isOurs) {
    return { finding: await explainOtherService(place, url, health) };
  }
  const finding = checkPath(destination, url, server, health);
  if (finding) return { finding };

  const answer = await probe(server.url("v1/traces"), authorization, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: '{"resourceSpans":[]}',
  });
  if ("failure" in answer) return { finding: unreachable(place, answer) };
  if (answer.status === 200) return { finding: ok(`${place} takes spans over HTTP.`), server };
  if ([401, 403].includes(answer.status)) return { finding: tokenRefused(place, destination) };
  return { finding: refused(place, answer) };
}

/** Says what is at an address where no nodeartifact server answered over HTTP. */
async function explainOtherService(
  place: string,
  url: URL,
  health: Answer | Failure,
): Promise<Finding> {
  if ("failure" in health) {
    if ("failure" in await probeGrpc(url)) return unreachable(place, health);
    return problem(
      `${place} is a gRPC port.`,
      "Send to the HTTP port, 4318 by default, or set OTEL_EXPORTER_OTLP_PROTOCOL=grpc.",
    );
  }
  if (health.headers.has("location")) {
    return problem(
      `${place} redirects, and exporters may not follow.`,
      "Use the final address, with https:// if need be, and let it past any sign-in page.",
    );
  }
  return problem(
    `What answers at ${place}, with status ${health.status}, is not a nodeartifact server.`,
    "If it is a Collector or a proxy, run doctor with the address that it forwards to. " +
      "Otherwise start the server on a free --port, and send there.",
  );
}

function checkPath(
  { setting, path }: Destination,
  url: URL,
  server: Endpoint,
  health: Answer,
): Finding | undefined {
  if (health.status === 400) return refused(`${server.name} (${setting})`, health);
  if (health.status !== 200) {
    return problem(
      `${setting} leads to a nodeartifact server, which has no path ${url.pathname}.`,
      "Leave the path out, or make it the server's --base-path.",
    );
  }
  const traces = server.url("v1/traces").pathname;
  if (path === "given" && url.pathname !== traces) {
    const advice = `Set it to ${server.name}/v1/traces.`;
    return problem(`${setting} is used as it is, so it needs the whole path.`, advice);
  }
  if (path === "appended" && `${url.pathname.replace(/\/+$/, "")}/v1/traces` !== traces) {
    return problem(`Senders add /v1/traces to ${setting}.`, `Set it to ${server.name}.`);
  }
}

async function checkGrpc(destination: Destination, url: URL): Promise<Finding> {
  const place = `${url.origin} (${destination.setting})`;
  const answer = await probeGrpc(url, destination.authorization);
  if ("failure" in answer) {
    return problem(
      `No gRPC receiver answers at ${place}: ${answer.failure}.`,
      "Start the server with that --grpc-port, or send to its HTTP port with " +
        "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf.",
    );
  }
  if (answer.code === GRPC_OK) return ok(`${place} takes spans over gRPC.`);
  if (GRPC_TOKEN_REFUSED.includes(answer.code)) return tokenRefused(place, destination);
  const text = `${place} refuses gRPC with status ${answer.code}.`;
  return problem(text, clip(answer.message, 400) || SERVER_LOG_ADVICE);
}

async function checkStored(server: Endpoint, authorization?: string): Promise<Finding> {
  const url = server.url("api/v1/traces");
  url.searchParams.set("limit", "1");
  const answer = await probe(url, authorization);
  if ("failure" in answer) return unreachable(server.name, answer);
  if ([401, 403].includes(answer.status)) {
    return note(
      `Reading ${server.name} needs a token, so its traces were not checked.`,
      `Set NODEARTIFACT_READ_TOKEN, and pass --server ${server.name}.`,
    );
  }
  if (!answer.isOurs) return await explainOtherService(server.name, url, answer);
  if (answer.status !== 200) return refused(server.name, answer);
  const [newest]: (Summary | undefined)[] = JSON.parse(answer.body).traces;
  if (newest === undefined) {
    return note(
      `${server.name} has no traces yet.`,
      "Run your agent. If the server had traces before, check its --database and --retention.",
    );
  }
  const { traceId, service, startTime } = newest;
  const origin = service ? ` from ${clip(service)}` : "";
  return ok(`The newest trace, ${shortId(traceId)}${origin}, began at ${startTime}.`);
}

function unreachable(place: string, { failure }: Failure): Finding {
  const proxy = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"]
    .flatMap((name) => [name, name.toLowerCase()]).find(readEnv);
  const advice = /certificate/i.test(failure)
    ? "If the certificate is your own, name its authority's file in NODE_EXTRA_CA_CERTS."
    : 'Start the server with "nodeartifact serve", or correct the address.' +
      (proxy ? ` ${proxy} is set, so the host may have to be in NO_PROXY.` : "");
  return problem(`Cannot reach ${place}: ${failure}.`, advice);
}

function tokenRefused(place: string, { authorization, tokenAdvice }: Destination): Finding {
  const text = authorization ? "refuses this token for sending" : "needs a token, and none is set";
  return problem(`${place} ${text}.`, `${tokenAdvice}, with the server's ingest token.`);
}

/** The server's own refusals say what to do. */
function refused(place: string, { status, body, isOurs }: Answer): Finding {
  const message = isOurs && body.startsWith("{") ? JSON.parse(body).message : undefined;
  return problem(`${place} answers with status ${status}.`, message ?? SERVER_LOG_ADVICE);
}
