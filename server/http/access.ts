import type { Buffer } from "node:buffer";
import { createHash, createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { parse, serialize } from "hono/utils/cookie";
import { addSignIn, hasSignIn, removeSignIn } from "../store/sign_ins/sign_ins.ts";
import type { Store } from "../store/store.ts";

/** Servers on one host share their cookies, whatever their ports, so each name has a random end. */
const COOKIE_PREFIX = "nodeartifact-";
/** Bounds the reads for one request. A browser sends its newest cookies last. */
const MOST_COOKIES = 20;
const SIGN_IN_SECONDS = 30 * 24 * 3600;

export interface Tokens {
  /** Opens everything. Without one, the server is open. */
  token?: string;
  /** Can send spans and nothing else. */
  ingestToken?: string;
}

export type Right = "all" | "ingest" | "none";

/** Who may do what. A sign-in holds on every server that has this token and database. */
export class Access {
  readonly #token: string | undefined;
  readonly #ingestToken: string | undefined;
  readonly #cookiePath: string;

  /** @throws if the tokens would not protect what they seem to. */
  constructor({ token, ingestToken }: Tokens, basePath = "") {
    if (ingestToken !== undefined && (token === undefined || token === ingestToken)) {
      throw new Error("NODEARTIFACT_INGEST_TOKEN needs a different NODEARTIFACT_TOKEN beside it.");
    }
    if (/[^!-~]/.test(`${token}${ingestToken}`)) {
      throw new Error("A token can hold only ASCII letters, digits and punctuation.");
    }
    this.#token = token;
    this.#ingestToken = ingestToken;
    this.#cookiePath = basePath || "/";
  }

  get isOpen(): boolean {
    return this.#token === undefined;
  }

  async rightOf(req: Request, store: Store): Promise<Right> {
    if (this.isOpen) return "all";
    const [, bearer] = /^Bearer +(\S+)$/i.exec(req.headers.get("authorization") ?? "") ?? [];
    if (bearer !== undefined) {
      return this.isToken(bearer) ? "all" : matches(bearer, this.#ingestToken) ? "ingest" : "none";
    }
    return (await this.#signInsOf(req, store)).length > 0 ? "all" : "none";
  }

  isToken(text: string): boolean {
    return matches(text, this.#token);
  }

  /** Records a new sign-in, and gives the header with its cookie. */
  async signIn(req: Request, store: Store): Promise<Headers> {
    const secret = randomBytes(32).toString("base64url");
    await addSignIn(store, this.#idOf(secret), SIGN_IN_SECONDS * 1000);
    const name = COOKIE_PREFIX + randomBytes(6).toString("hex");
    return new Headers([this.#setCookie(req, name, secret, SIGN_IN_SECONDS)]);
  }

  /** Ends the browser's sign-ins on this database, and gives the headers that drop their cookies. */
  async signOut(req: Request, store: Store): Promise<Headers> {
    const signIns = this.isOpen ? [] : await this.#signInsOf(req, store);
    await Promise.all(signIns.map(({ id }) => removeSignIn(store, id)));
    return new Headers(signIns.map(({ cookie }) => this.#setCookie(req, cookie, "", 0)));
  }

  async #signInsOf(req: Request, store: Store): Promise<{ cookie: string; id: string }[]> {
    const sent = Object.entries(parse(req.headers.get("cookie") ?? ""))
      .filter(([name]) => name.startsWith(COOKIE_PREFIX))
      .slice(-MOST_COOKIES)
      .map(([cookie, secret]) => ({ cookie, id: this.#idOf(secret) }));
    const known = await Promise.all(sent.map(({ id }) => hasSignIn(store, id)));
    return sent.filter((_, at) => known[at]);
  }

  /** A copy of the database yields no cookie, and a new token ends every sign-in. */
  #idOf(secret: string): string {
    return createHmac("sha256", this.#token!).update(secret).digest("base64url");
  }

  #setCookie(
    { url, headers }: Request,
    name: string,
    value: string,
    maxAge: number,
  ): [string, string] {
    // Behind a TLS proxy only the headers tell that the browser uses HTTPS.
    const secure = [url, headers.get("origin"), headers.get("x-forwarded-proto")]
      .some((text) => text?.startsWith("https"));
    const options = {
      path: this.#cookiePath,
      httpOnly: true,
      sameSite: "Lax",
      secure,
      maxAge,
    } as const;
    return ["set-cookie", serialize(name, value, options)];
  }
}

/** Compares digests, so that the time taken tells nothing of the secret, not even its length. */
function matches(sent: string, secret: string | undefined): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return secret !== undefined && timingSafeEqual(digest(sent), digest(secret));
}
