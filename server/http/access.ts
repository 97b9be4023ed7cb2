import type { Buffer } from "node:buffer";
import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import { parse, serialize } from "hono/utils/cookie";

const COOKIE = "nodeartifact";
const SESSION_SECONDS = 30 * 24 * 3600;

export interface Tokens {
  /** Opens everything. Without one, the server is open. */
  token?: string;
  /** Can send spans and nothing else. */
  ingestToken?: string;
}

export type Right = "all" | "ingest" | "none";

/** Who may do what. A session is a signed date, so every server with the token accepts it. */
export class Access {
  readonly #token: string | undefined;
  readonly #ingestToken: string | undefined;

  /** @throws if the tokens would not protect what they seem to. */
  constructor({ token, ingestToken }: Tokens) {
    if (ingestToken !== undefined && (token === undefined || token === ingestToken)) {
      throw new Error("NODEARTIFACT_INGEST_TOKEN needs a different NODEARTIFACT_TOKEN beside it.");
    }
    if (/[^!-~]/.test(`${token}${ingestToken}`)) {
      throw new Error("A token can hold only ASCII letters, digits and punctuation.");
    }
    this.#token = token;
    this.#ingestToken = ingestToken;
  }

  get isOpen(): boolean {
    return this.#token === undefined;
  }

  rightOf(req: Request): Right {
    if (this.isOpen) return "all";
    const [, bearer] = /^Bearer +(\S+)$/i.exec(req.headers.get("authorization") ?? "") ?? [];
    if (bearer !== undefined) {
      return this.isToken(bearer) ? "all" : matches(bearer, this.#ingestToken) ? "ingest" : "none";
    }
    const session = parse(req.headers.get("cookie") ?? "", COOKIE)[COOKIE] ?? "";
    const expires = parseInt(session);
    return expires > Date.now() && matches(session, this.#session(expires)) ? "all" : "none";
  }

  isToken(text: string): boolean {
    return matches(text, this.#token);
  }

  /** The `Set-Cookie` value that signs a browser in. */
  signInCookie(req: Request): string {
    return cookie(req, this.#session(Date.now() + SESSION_SECONDS * 1000), SESSION_SECONDS);
  }

  signOutCookie(req: Request): string {
    return cookie(req, "", 0);
  }

  #session(expires: number): string {
    const signature = createHmac("sha256", this.#token!).update(`session ${expires}`);
    return `${expires}.${signature.digest("base64url")}`;
  }
}

function cookie({ url, headers }: Request, value: string, maxAge: number): string {
  // Behind a TLS proxy only the headers tell that the browser uses HTTPS.
  const secure = [url, headers.get("origin"), headers.get("x-forwarded-proto")]
    .some((text) => text?.startsWith("https"));
  return serialize(COOKIE, value, { path: "/", httpOnly: true, sameSite: "Lax", secure, maxAge });
}

/** Compares digests, so that the time taken tells nothing of the secret, not even its length. */
function matches(sent: string, secret: string | undefined): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return secret !== undefined && timingSafeEqual(digest(sent), digest(secret));
}
