// Points a program's SDKs at the rerun, and knows where their requests would have gone.
import { PROVIDERS } from "../../model/wire/providers.ts";

type Variables = Record<string, string | undefined>;

/**
 * These are redirected too, so that nothing is paid for, although a recording cannot answer
 * Bedrock.
 */
const OTHERS = [
  {
    urlVariables: ["AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"],
    keyVariables: ["AZURE_OPENAI_API_KEY"],
  },
  { urlVariables: ["GOOGLE_VERTEX_BASE_URL"], keyVariables: [] },
  { urlVariables: ["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"], keyVariables: [], isAlwaysSet: true },
];

/** The keys of providers that speak OpenAI's API, whose address a program usually has in its code. */
const COMPATIBLE_KEY =
  /^(?:GROQ|DEEPSEEK|OPENROUTER|MISTRAL|XAI|TOGETHER|FIREWORKS|CEREBRAS|MOONSHOT)_API_KEY$/;

/** These describe the connection to us, and not the request. */
const OWN_HEADERS = ["host", "connection", "content-length", "accept-encoding", "content-encoding"];

export class Routing {
  /**
   * A secret part of each path. Only the program knows it, so nothing else can spend the user's
   * keys.
   */
  readonly #secret = crypto.randomUUID();
  /** Each provider's path on our server and its real URL, by the name of its first variable. */
  readonly #bases = new Map<
    string,
    { path: string; real: string | undefined; variables: string[] }
  >();
  /** The real keys, by what the program is given in their place. */
  readonly #keys = new Map<string, string>();
  readonly #variables: Record<string, string> = {};

  constructor(private readonly given: Variables, mayGoLive: boolean) {
    for (const facts of [...Object.values(PROVIDERS), ...OTHERS]) {
      const { urlVariables, keyVariables } = facts;
      const stated = urlVariables.map((name) => given[name]).find(Boolean)?.replace(/\/+$/, "");
      const isProvider = "baseUrl" in facts;
      if (!isProvider && !stated && (mayGoLive || !("isAlwaysSet" in facts))) continue;
      const real = stated ?? (isProvider ? facts.baseUrl : undefined);
      const path = `/${this.#secret}/${this.#bases.size}${real?.endsWith("/v1") ? "/v1" : ""}`;
      this.#bases.set(urlVariables[0], { path, real, variables: urlVariables });
      // A client that ignores our address then has no key to pay with.
      const names = keyVariables.filter((name) => given[name]);
      // In a live rerun, an unset key stays unset, because the program may load its own from a
      // file.
      for (const name of names.length > 0 || mayGoLive ? names : keyVariables.slice(0, 1)) {
        this.#variables[name] = `rerun-${name}-placeholder`;
        this.#keys.set(this.#variables[name], given[name] ?? "");
      }
    }
    for (const name of mayGoLive ? [] : Object.keys(given)) {
      if (COMPATIBLE_KEY.test(name)) this.#variables[name] = `rerun-${name}-placeholder`;
    }
  }

  /** What to add to the program's environment, for a rerun that listens at `origin`. */
  variables(origin: string): Record<string, string> {
    const urls = [...this.#bases.values()]
      .flatMap(({ path, variables }) => variables.map((name) => [name, origin + path]));
    const direct = ["NO_PROXY", "no_proxy"].map((name) => {
      const { NO_PROXY, no_proxy } = this.given;
      return [name, [this.given[name] ?? NO_PROXY ?? no_proxy, "127.0.0.1"].filter(Boolean).join()];
    });
    return { ...this.#variables, ...Object.fromEntries([...urls, ...direct]) };
  }

  /** A request's path and query after its base, or `undefined` if it is not from the program. */
  pathOf({ url }: Request): string | undefined {
    const { pathname, search } = new URL(url);
    const base = this.#baseOf(pathname);
    return base && pathname.slice(base.path.length) + search;
  }

  /** Sends a request where it would have gone, with the user's key and the body that is given. */
  async forward(request: Request, body: string | undefined): Promise<Response> {
    const { real } = this.#baseOf(new URL(request.url).pathname)!;
    const withKeys = (text: string): string =>
      [...this.#keys].reduce((text, [placeholder, key]) => text.replaceAll(placeholder, key), text);
    const headers = [...request.headers].filter(([name]) => !OWN_HEADERS.includes(name));
    const response = await fetch(real + withKeys(this.pathOf(request)!), {
      method: request.method,
      headers: headers.map(([name, value]): [string, string] => [name, withKeys(value)]),
      body,
      redirect: "manual",
    }).catch((cause) => {
      throw new Error(`Cannot reach the real model at ${URL.parse(real!)?.origin}.`, { cause });
    });
    const kept = [...response.headers].filter(([name]) => !OWN_HEADERS.includes(name));
    return new Response(response.body, { status: response.status, headers: kept });
  }

  #baseOf(pathname: string): { path: string; real: string | undefined } | undefined {
    return [...this.#bases.values()].find(({ path }) => pathname.startsWith(`${path}/`));
  }
}
