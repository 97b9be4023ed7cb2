// Secrets that the process holds. They are masked by value, wherever they appear.
import { Buffer } from "node:buffer";
import process from "node:process";
import { deno } from "../env.ts";
import { findAssigned } from "./assignments.ts";
import type { SecretRange } from "./secret_range.ts";
import { isLocation, isPlaceholder } from "./value_forms.ts";
import { isSecretField, SCHEME } from "./names.ts";
import { findUrlPasswords } from "./urls.ts";

/** A server may make a client for each of its users. The keys added longest ago are forgotten. */
const MAX_VALUES = 1000;
/** Reading the environment takes as long as recording a span, so it is not done for every value. */
const VARIABLES_MAX_AGE_MS = 100;
/** A secret is looked for by this many of its last characters, as keys share their first ones. */
const ENDING_LENGTH = 6;
/**
 * Well-known defaults and placeholders. They protect nothing, and masking them would damage prose.
 */
const DUMMY_VALUE =
  /^(?:postgres(?:ql)?|password|change[_-]?me|development|production|localhost|placeholder|anything|required|optional|disabled|database|rabbitmq|keycloak|wordpress|lm-studio|not[_ -](?:needed|required|set|used)|(?:(?:test|fake|dummy|mock|no)[_-])?(?:api[_-]?)?key)$/i;

/** Deno cannot list the names in `--allow-env=A,B`, so these are asked for one by one. */
const COMMON_SECRET_VARIABLES = [
  ...("OPENAI AZURE_OPENAI ANTHROPIC GEMINI GOOGLE GOOGLE_GENERATIVE_AI GROQ MISTRAL COHERE " +
    "DEEPSEEK OPENROUTER TOGETHER FIREWORKS PERPLEXITY XAI TAVILY PINECONE")
    .split(" ").map((provider) => `${provider}_API_KEY`),
  ...["ANTHROPIC_AUTH_TOKEN", "AWS_SECRET_ACCESS_KEY", "GITHUB_TOKEN", "HF_TOKEN", "API_KEY"],
  ...["DATABASE_URL", "REDIS_URL", "NODEARTIFACT_INGEST_TOKEN", "LANGFUSE_SECRET_KEY"],
];

const added = new Set<string>();
/** A variable that is unset or replaced may still be in use, so its value stays. */
const fromVariables = new Set<string>();
let variables: Record<string, string | undefined> = {};
let variablesReadAt = -Infinity;
let permission: { state: string } | undefined;
let permittedNames: string[] | undefined;
let version = 0;
let index: { endings: RegExp; byEnding: Map<string, string[]> } | undefined;

/**
 * Masks `value` from now on, wherever it appears, unless it is too short or common to tell from
 * text.
 */
export function addSecretValue(value: string): void {
  if (typeof value === "string") remember(added, value);
}

function remember(values: Set<string>, given: string): void {
  const value = given.trim().replace(SCHEME, "");
  const minLength = /\d/.test(value) && /\p{L}/u.test(value) ? ENDING_LENGTH : 8;
  if (value.length < minLength || DUMMY_VALUE.test(value) || isPlaceholder(value)) return;
  const isNew = !values.delete(value);
  values.add(value);
  if (!isNew) return;
  if (values.size > MAX_VALUES) values.delete(values.values().next().value!);
  version++;
  index = undefined;
}

/** Changes whenever a secret is added, so that what was masked before can be masked again. */
export function knownSecretsVersion(): number {
  return version;
}

/** Learns the values of secret-named variables, and the secrets in URLs and settings in others. */
export function readSecretVariables(): void {
  variablesReadAt = Date.now();
  const previous = variables;
  variables = readVariables();
  for (const name in variables) {
    const value = variables[name];
    if (!value || value === previous[name]) continue;
    if (isSecretField(name, value) && !isLocation(value)) {
      remember(fromVariables, value);
    }
    for (const { start, end } of [...findUrlPasswords(value), ...findAssigned(value)]) {
      remember(fromVariables, value.slice(start, end));
    }
  }
}

/** Reads the variables again, unless that was done a moment ago. */
export function refreshSecretVariables(): void {
  if (!(Math.abs(Date.now() - variablesReadAt) < VARIABLES_MAX_AGE_MS)) readSecretVariables();
}

/** Reads only what Deno permits, since it would otherwise stop the program at a prompt. */
function readVariables(): Record<string, string | undefined> {
  if (!deno) return { ...process.env };
  // Deno keeps this status up to date.
  permission ??= deno.permissions.querySync({ name: "env" });
  if (permission.state === "granted") return deno.env.toObject();
  permittedNames ??= COMMON_SECRET_VARIABLES
    .filter((variable) =>
      deno!.permissions.querySync({ name: "env", variable }).state === "granted"
    );
  return Object.fromEntries(permittedNames.map((name) => [name, process.env[name]]));
}

/** A secret as it is, escaped for JSON, encoded for a URL, and inside base64 at each alignment. */
function encodingsOf(value: string): Set<string> {
  const bytes = Buffer.from(value);
  const inBase64 = [0, 1, 2].flatMap((offset) => {
    // The characters at both ends also hold bits of the neighbouring bytes, so they are left out.
    const text = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64")
      .slice(Math.ceil(offset * 4 / 3), Math.floor((offset + bytes.length) * 4 / 3));
    return [text, text.replaceAll("+", "-").replaceAll("/", "_")];
  });
  const inJson = JSON.stringify(value).slice(1, -1);
  return new Set([value, inJson, encodeURIComponent(value.toWellFormed()), ...inBase64]);
}

function currentIndex(): NonNullable<typeof index> {
  if (index) return index;
  const byEnding = new Map<string, string[]>();
  for (const value of [...added, ...fromVariables]) {
    for (const form of encodingsOf(value)) {
      const ending = form.slice(-ENDING_LENGTH);
      byEnding.set(ending, [...byEnding.get(ending) ?? [], form]);
    }
  }
  const source = [...byEnding.keys()].map((ending) => ending.replace(/[^\w\s]/g, "\\$&")).join("|");
  return index = { endings: new RegExp(source || "(?!)", "g"), byEnding };
}

/** Whether `findKnownSecrets` could find something. */
export function mayHoldKnownSecret(text: string): boolean {
  return version > 0 && text.search(currentIndex().endings) >= 0;
}

/** Finds each known secret, in any of its encodings. */
export function findKnownSecrets(text: string): SecretRange[] {
  if (version === 0) return [];
  const { endings, byEnding } = currentIndex();
  const found: SecretRange[] = [];
  endings.lastIndex = 0;
  for (let match; (match = endings.exec(text)); endings.lastIndex = match.index + 1) {
    const end = match.index + ENDING_LENGTH;
    for (const form of byEnding.get(match[0])!) {
      if (text.endsWith(form, end)) found.push({ start: end - form.length, end });
    }
  }
  return found;
}
