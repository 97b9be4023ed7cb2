// nginx and Prometheus, with the configurations of the manual.
import assert from "node:assert/strict";
import { join } from "node:path";
import { freePort } from "../../tests/support/http.ts";
import { succeed } from "../../tests/support/process.ts";
import { type Daemon, startDaemon } from "../support/daemon.ts";
import { installOnce, NICE, runStep, toolFolder } from "../support/tools.ts";

/** The proxy's host name. Unlike 127.0.0.1, the server answers to it only if it is allowed. */
export const PROXY_HOST = "127.0.0.2";
const PACKAGES = ["nginx=1.31.1", "prometheus=2.34.0"];
const MANUAL = Deno.readTextFileSync(new URL("../../docs/access.md", import.meta.url));

export interface Proxy extends Daemon {
  origin: string;
  /** The file that a client must trust. */
  certificate: string;
}

async function install(program: string): Promise<string> {
  const folder = toolFolder("proxy");
  const prefix = join(folder, "env");
  const create = ["micromamba", "create", "-q", "-y", "-p", prefix, "-c", "conda-forge"];
  await installOnce(folder, PACKAGES, () => runStep([...NICE, ...create, ...PACKAGES]));
  return join(prefix, program);
}

/** The manual's one block in this language, with only the given texts replaced. */
function fromManual(language: string, replacements: Record<string, string>): string {
  const block = MANUAL.split(`\`\`\`${language}\n`)[1].split("```")[0];
  return Object.entries(replacements).reduce((text, [example, real]) => {
    assert.ok(text.includes(example), `The manual's ${language} has no "${example}".`);
    return text.replace(example, real);
  }, block);
}

export async function startNginx(
  folder: string,
  server: { url: string; grpcUrl: string },
  basePath: string,
): Promise<Proxy> {
  const nginx = await install("sbin/nginx");
  const [certificate, key] = [join(folder, "traces.crt"), join(folder, "traces.key")];
  await succeed([
    ...["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=traces"],
    ...["-addext", `subjectAltName=IP:${PROXY_HOST}`, "-addext", "basicConstraints=CA:FALSE"],
    ...["-out", certificate, "-keyout", key],
  ]);
  const port = freePort(PROXY_HOST);
  const site = fromManual("nginx", {
    "listen 443": `listen ${PROXY_HOST}:${port}`,
    "traces.example.com": PROXY_HOST,
    "/etc/ssl/traces.crt": certificate,
    "/etc/ssl/traces.key": key,
    "127.0.0.1:4318": new URL(server.url).host,
    "127.0.0.1:4317": new URL(server.grpcUrl).host,
    "location / ": `location ${basePath}/ `,
  });
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    .map((kind) => `${kind}_temp_path ${folder}/${kind};`).join("\n");
  // Run by root, nginx looks for a group "nobody", which Debian lacks.
  const user = Deno.uid() === 0 ? "user root;" : "";
  const config = join(folder, "nginx.conf");
  await Deno.writeTextFile(
    config,
    `${user} daemon off; master_process off; pid ${folder}/nginx.pid; error_log stderr error; events {}
    http { access_log off; ${temporary}\n${site} }`,
  );
  const command = [nginx, "-e", "stderr", "-p", folder, "-c", config];
  const daemon = await startDaemon(command, port, PROXY_HOST);
  return { ...daemon, origin: `https://${PROXY_HOST}:${port}`, certificate };
}

/** Starts a Prometheus that scrapes through the proxy. `query` evaluates an expression. */
export async function startPrometheus(
  folder: string,
  proxy: Proxy,
  basePath: string,
  token: string,
): Promise<Daemon & { query(expression: string): Promise<number[]> }> {
  const [config, tokenFile] = [join(folder, "prometheus.yml"), join(folder, "token")];
  await Deno.writeTextFile(tokenFile, `${token}\n`);
  const job = fromManual("yaml", {
    "/metrics": `${basePath}/metrics`,
    "/etc/prometheus/nodeartifact_read_token": tokenFile,
    "traces.example.com": new URL(proxy.origin).host,
  });
  await Deno.writeTextFile(
    config,
    `${job}    scrape_interval: 1s\n    tls_config: { ca_file: ${proxy.certificate} }\n`,
  );
  const prometheus = await install("bin/prometheus");
  const port = freePort();
  const daemon = await startDaemon([
    prometheus,
    `--config.file=${config}`,
    `--storage.tsdb.path=${folder}/prometheus`,
    `--web.listen-address=127.0.0.1:${port}`,
  ], port);
  async function query(expression: string): Promise<number[]> {
    const url = `http://127.0.0.1:${port}/api/v1/query?query=${encodeURIComponent(expression)}`;
    const { data } = await (await fetch(url)).json();
    return data.result.map(({ value }: { value: [number, string] }) => Number(value[1]));
  }
  return { ...daemon, query };
}
