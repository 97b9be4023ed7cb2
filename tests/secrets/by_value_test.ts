import { HumanMessage } from "@langchain/core/messages";
import { instrument, withSpan } from "@nodeartifact/tracing";
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import OpenAI from "openai";
import { addSecretValue } from "../../tracing/secrets/known_values.ts";
import { maskText } from "../../tracing/secrets/mask.ts";
import { recorder } from "../library/support.ts";
import { alnum } from "./made_up.ts";

function recorded(value, options = {}) {
  const { tracerProvider, one } = recorder();
  withSpan("work", { tracerProvider, ...options }, () => value);
  return one("work").attributes["output.value"];
}

/** The spans of a program that records `text` in several ways, under these variables. */
async function exported(text, env, permission = "--allow-env") {
  const program = fileURLToPath(new URL("program.ts", import.meta.url));
  const { stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["run", "--quiet", "--no-check", permission, program, text],
    env,
  }).output();
  assert.equal(new TextDecoder().decode(stderr), "");
  return JSON.parse(new TextDecoder().decode(stdout));
}

Deno.test("the values of secret-named variables are masked wherever they appear", async () => {
  const secrets = {
    ACME_API_KEY: "tuesdayumbrella",
    DB_PASSWORD_PROD: 'p&ss "w0rd"',
    REDIS_PASS: "hunter2",
  };
  const inOthers = {
    DATABASE_URL: "postgres://app:orange-walrus@db/shop",
    EXTRA_HEADERS: "tenant=acme,api-key=7c1d9e44aa",
  };
  const plain = {
    POSTGRES_PASSWORD: "postgres",
    TOKEN_URL: "https://auth.test/token",
    SECRET_MANAGER_PROJECT: "shop-prod-7",
    PWD: "/Volumes/Work/shop",
  };
  const hidden = [
    ...Object.values(secrets),
    encodeURIComponent(secrets.DB_PASSWORD_PROD),
    "orange-walrus",
    "7c1d9e44aa",
  ];
  const text = [...hidden, ...Object.values(plain)].join(" + ");
  const expected = [...hidden.map(() => "[REDACTED]"), ...Object.values(plain)].join(" + ");
  const seen = await exported(text, { ...secrets, ...inOthers, ...plain });
  assert.deepEqual(seen, {
    output: expected,
    json: expected,
    error: `Error: ${expected}`,
    own: expected,
  });
});

Deno.test("an instrumented client's key is masked, also in a message that was recorded before", () => {
  const apiKey = alnum(18);
  const message = new HumanMessage(`It answered 401 to ${apiKey}. `.repeat(50));
  assert.ok(recorded(message).includes(apiKey));
  instrument(new OpenAI({ apiKey, baseURL: "http://127.0.0.1:9" }));
  assert.equal(JSON.parse(recorded(message)).content, "It answered 401 to [REDACTED]. ".repeat(50));
  assert.equal(recorded({ [apiKey]: `x${apiKey}x` }), '{"[REDACTED]":"x[REDACTED]x"}');
  assert.equal(recorded(apiKey, { maskSecrets: false }), apiKey);
});

Deno.test("stand-ins for a key take no words out of prose", () => {
  const words = ["test", "ollama", "not-needed", "lm-studio", "placeholder", "dummy-key"];
  words.forEach(addSecretValue);
  assert.equal(maskText(words.join(" ")), words.join(" "));
});

Deno.test("known secrets that overlap, or that are JSON, leave nothing", () => {
  ["maple-otter-17", "otter-17-quartz", '{"a":"walnut"}'].forEach(addSecretValue);
  assert.equal(maskText("(maple-otter-17-quartz)"), "([REDACTED])");
  assert.equal(maskText('{"file":{"a":"walnut"}}'), '{"file":"[REDACTED]"}');
});

Deno.test("a known secret is masked inside base64, wherever it starts", () => {
  const secret = "plum~Heron?-4471>>";
  addSecretValue(secret);
  for (const before of ["", "a", "ab", "user:"]) {
    for (const alphabet of ["base64", "base64url"]) {
      const encoded = new TextEncoder().encode(`${before}${secret}, and more`).toBase64({
        alphabet,
      });
      assert.match(maskText(encoded), /^.{0,7}\[REDACTED\].{12,16}$/);
    }
  }
});

Deno.test("a provider's key is masked when Deno permits only a list of variables", async () => {
  const env = { GROQ_API_KEY: "tuesdayumbrella" };
  const { output } = await exported(
    "tuesdayumbrella",
    env,
    "--allow-env=GROQ_API_KEY,OTEL_*,TRACE_*",
  );
  assert.equal(output, "[REDACTED]");
});

Deno.test("the 1,000 keys added last are known", () => {
  const keys = Array.from({ length: 1001 }, () => alnum(16));
  keys.forEach(addSecretValue);
  assert.equal(maskText(keys.join(" ")), keys[0] + " [REDACTED]".repeat(1000));
});

Deno.test("a variable that is set between two traces is known to the second", () => {
  const value = alnum(12);
  assert.equal(recorded(value), value);
  Deno.env.set("ROTATED_SECRET", value);
  try {
    assert.equal(recorded(value), "[REDACTED]");
  } finally {
    Deno.env.delete("ROTATED_SECRET");
  }
});
