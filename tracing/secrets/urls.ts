// Finds secrets by their position in a URL. Query parameters are handled as assignments.
import { findGroups, type SecretRange } from "./secret_range.ts";
import { isPlaceholder, isRandom } from "./value_forms.ts";

/** A password may hold `@`, so it runs to the last one. Digits before `?` or `#` are a port. */
const PASSWORD =
  /:\/\/[^\s:/@]{0,256}:(?!\d{1,5}[?#/])(?<secret>[^\s/"]{1,2048}|[\w+/=]{1,256})@(?=[\w[${])/dg;
const USER =
  /(?<scheme>https?)?:\/\/(?<secret>[\w.~%+=-]{10,2048})(?::(?:x-oauth-basic|x|X|api_token)?)?@/dg;
const WEBHOOK =
  /(?:hooks\.slack\.com\/(?:services|workflows|triggers)|discord(?:app)?\.com\/api\/webhooks)\/(?<secret>[\w/-]+)/dg;

/**
 * Whether a URL's user name is really a token. That is common in an HTTP URL, and rare in others.
 */
function isToken({ scheme, secret }: Record<string, string>): boolean {
  return isRandom(secret) || scheme !== undefined && /(?:\d\D*){3}|[a-z\d]{20}|token/i.test(secret);
}

/** Finds the password of each URL. */
export function findUrlPasswords(text: string): SecretRange[] {
  return findGroups(text, PASSWORD, ({ secret }) => !isPlaceholder(secret));
}

/** Finds passwords, tokens that stand as the user, and the paths of webhooks. */
export function findInUrls(text: string): SecretRange[] {
  if (!text.includes("://")) return [];
  return [
    ...findUrlPasswords(text),
    ...findGroups(text, USER, isToken),
    ...findGroups(text, WEBHOOK, () => true),
  ];
}
