import type { Buffer } from "node:buffer";
import { createHash, createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { parse, serialize } from "hono/utils/cookie";
import { addSignIn, hasSignIn, removeSignIn } from "../store/sign_ins/sign_ins.ts";
import type { Store } from "../store/store.ts";

/**
 * Servers on one host share their cookies, whatever their ports, so each cookie's name has a random
 * suffix.
 */
const COOKIE_PREFIX = "nodeartifact-";
/** This limits the store reads for one request. A browser sends its newest cookies last. */
const MAX_COOKIES = 20;
const SIGN_IN_SECONDS = 30 * 24 * 3600;
/**
 * The cookie of a read-only sign-in starts with this, which says which token to check it against.
 */
const READER_PREFIX = "read.";

export interface Tokens {
  /** This token gives full access. Without it, the server is open to all who can reach it. */
  token?: string;
  /** This token can read everything and change nothing. */
  readToken?: string;
  /** This token can send spans and do nothing else. */
  ingestToken?: string;
}

export type Right = "all" | "read" | "ingest" | "none";

/** Whether a right can open pages, and therefore sign in. */
export function canRead(right: Right): right is "all" | "read" {
  return right === "all" || right === "read";
}

interface SignIn {
  cookie: string;
  id: string;
  right: Right;
}

/**
 * Decides what a request may do. A sign-in is valid on every server with the same token and
 * database.
 */
export class Access {
  readonly #tokens = new Map<Right, string>();
  readonly #cookiePath: string;

  /** @throws if the tokens would not protect what they seem to. */
  constructor({ token, readToken, ingestToken }: Tokens, basePath = "") {
    if (token !== undefined) this.#tokens.set("all", token);
    for (const [right, lesser] of [["read", readToken], ["ingest", ingestToken]] as const) {
      if (lesser === undefined) continue;
      const name = `NODEARTIFACT_${right.toUpperCase()}_TOKEN`;
      if (token === undefined || token === lesser) {
        throw new Error(`${name} needs a different NODEARTIFACT_TOKEN beside it.`);
      }
      if (this.rightOfToken(lesser) === "read") {
        throw new Error(`${name} must differ from NODEARTIFACT_READ_TOKEN.`);
      }
      this.#tokens.set(right, lesser);
    }
    if (this.#tokens.values().some((text) => /[^!-~]/.test(text))) {
      throw new Error("A token can hold only ASCII letters, digits and punctuation.");
    }
    this.#cookiePath = basePath || "/";
  }

  get isOpen(): boolean {
    return this.#tokens.size === 0;
  }

  get hasReadToken(): boolean {
    return this.#tokens.has("read");
  }

  /** Uses the request's bearer token if it has one, and otherwise its cookies. */
  async rightOf(req: Request, store: Store): Promise<Right> {
    if (this.isOpen || bearerOf(req) !== undefined) return this.rightOfBearer(req);
    const signIns = await this.#signInsOf(req, store);
    return (signIns.find(({ right }) => right === "all") ?? signIns[0])?.right ?? "none";
  }

  rightOfBearer(req: Request): Right {
    return this.isOpen ? "all" : this.rightOfToken(bearerOf(req) ?? "");
  }

  rightOfToken(text: string): Right {
    return this.#tokens.entries().find(([, token]) => matches(text, token))?.[0] ?? "none";
  }

  /** Records a new sign-in, and gives the header with its cookie. */
  async signIn(req: Request, store: Store, right: "all" | "read"): Promise<Headers> {
    const cookie = COOKIE_PREFIX + randomBytes(6).toString("hex");
    const secret = (right === "read" ? READER_PREFIX : "") + randomBytes(32).toString("base64url");
    await addSignIn(store, this.#signInOf(cookie, secret)!.id, SIGN_IN_SECONDS * 1000);
    return new Headers([this.#setCookie(req, cookie, secret, SIGN_IN_SECONDS)]);
  }

  /** Ends the browser's sign-ins on this database, and gives the headers that drop their cookies. */
  async signOut(req: Request, store: Store): Promise<Headers> {
    const signIns = this.isOpen ? [] : await this.#signInsOf(req, store);
    await Promise.all(signIns.map(({ id }) => removeSignIn(store, id)));
    return new Headers(signIns.map(({ cookie }) => this.#setCookie(req, cookie, "", 0)));
  }

  async #signInsOf(req: Request, store: Store): Promise<SignIn[]> {
    const sent = Object.entries(parse(req.headers.get("cookie") ?? ""))
      .filter(([name]) => name.startsWith(COOKIE_PREFIX))
      .slice(-MAX_COOKIES)
      .flatMap(([cookie, secret]) => this.#signInOf(cookie, secret) ?? []);
    const known = await Promise.all(sent.map(({ id }) => hasSignIn(store, id)));
    return sent.filter((_, at) => known[at]);
  }

  /**
   * The sign-in that a cookie stands for, if the store has its id. The id is an HMAC of the cookie
   * under the token. So a copy of the database reveals no cookie, an edited prefix gives an unknown
   * id, and changing the token ends all its sign-ins.
   */
  #signInOf(cookie: string, secret: string): SignIn | undefined {
    const right = secret.startsWith(READER_PREFIX) ? "read" : "all";
    const token = this.#tokens.get(right);
    if (token === undefined) return;
    return { cookie, right, id: createHmac("sha256", token).update(secret).digest("base64url") };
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

function bearerOf({ headers }: Request): string | undefined {
  return /^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1];
}

/** Compares digests, so that the time taken tells nothing of the secret, not even its length. */
function matches(sent: string, secret: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(sent), digest(secret));
}
