import assert from "node:assert/strict";
import * as fc from "fast-check";
import { maskText } from "../secrets/mask.ts";
import { isSecretField } from "../secrets/names.ts";

const body = (length) => "aB3dE6gH9j".repeat(10).slice(0, length);
const TOKENS = [
  `AKIA${"A1".repeat(8)}`,
  `ghp_${body(36)}`,
  `github_pat_${body(60)}`,
  `xoxb-${body(12)}-${body(12)}`,
  `AIza${body(35)}`,
  ...["glpat-", "nvapi-", "sk-", "sk-ant-api03-", "sk-proj-a_b-", "sk_live_", "rk_test_"]
    .map((prefix) => prefix + body(24)),
  ...["hf_", "r8_", "tvly-dev-", "pplx-", "whsec_", "ya29."].map((prefix) => prefix + body(34)),
  `eyJ${body(20)}.eyJ${body(20)}.${body(20)}`,
  `-----BEGIN RSA PRIVATE KEY-----\n${body(64)}\n${body(20)}==\n-----END RSA PRIVATE KEY-----`,
];
const IN_CONTEXT = [
  "password=%",
  "DB_PASSWORD: %",
  'api_key = "%"',
  "apiKey: '%'",
  "Authorization: Bearer %",
  "Authorization: Basic %",
  "sent bearer %%",
  "https://example.com/?access_token=%&page=2",
  "postgres://admin:%@db/shop",
  "aws_secret_access_key=%",
  "GITHUB_TOKEN=%",
  "Host: a\nCookie: sid=%; theme=dark",
  'it sent {"password": "%"} and failed',
  '{"headers":{"authorization":["%"]},"token":"%"}',
  '{"client_secret": "%", "user": "ada"}',
  '{"cookie":"a=b; sid=%"}',
  '{"password":"with \\"quotes\\" and %"}',
  '{"credentials":{"user":"%"},"token":"%","rows":"cut sho',
  'it got {"secret":"%"}',
  "{'token': '%'}",
  "SECRET=%",
  "PGPASSWORD=% psql",
  "https://example.com/?token=%",
  "https://bucket.example.com/a?X-Amz-Signature=%",
  "https://hooks.slack.com/services/T0/B0/%",
  "postgres://admin:p@%@db/shop",
  "Server=db;Pwd=%;",
  "AccountKey=%==",
  "mysql --password %",
  "curl -s -u admin:% https://example.com",
  "curl -H 'Cookie: sid=%'",
  "Authorization: ApiKey %",
  "API key: %",
  "**Password:** %",
  'password => "%"',
  'key="password=%"',
  "<password>%</password>",
];

Deno.test("well-known token shapes are masked, and the text around them is kept", () => {
  for (const token of TOKENS) {
    assert.equal(maskText(`use (${token}) now`), "use ([REDACTED]) now");
    assert.equal(JSON.parse(maskText(JSON.stringify(`use\n${token}`))), "use\n[REDACTED]");
  }
});

Deno.test("a value is masked by the words before it, however deep in JSON text", () => {
  for (const template of IN_CONTEXT) {
    let text = template.replaceAll("%", "hunter2hunter2");
    for (let depth = 0; depth < 3; depth++, text = JSON.stringify({ text })) {
      const masked = maskText(text);
      assert.doesNotMatch(masked, /hunter2/, text);
      assert.equal(maskText(masked), masked);
      if (depth > 0) JSON.parse(masked);
    }
  }
});

Deno.test("ordinary text is left alone", () => {
  for (
    const text of [
      '{"input_tokens": 120, "max_tokens":4096, "next_page_token":"abc"}',
      "a task-management-system-for-teams and a risk-assessment-of-the-whole-plan",
      "I forgot my password, can you reset it?",
      "https://example.com:8080/a@b and http://localhost:3000?email=a@b.co",
      "sk-learn-compatible-estimators for ASIAPACIFICREGIONSALES2024",
      "function login(user: string, password: string) { if (password == other) return; }",
      "const apiKey = process.env.OPENAI_API_KEY; api_key=os.environ['KEY']; API_KEY=$MY_KEY",
      "max_token=100 eos_token=</s> PWD=/home/ada",
      '{"cookies":12,"credentials":"include","token":"doesn\'t,","password":""}',
      `sha256:${"ab".repeat(32)}`,
      '{"password": null, "id": 12345678901234567890, "api_key": {"set": true}}',
    ]
  ) assert.equal(maskText(text), text);
});

Deno.test("masking keeps JSON text valid", () => {
  const word = fc.constantFrom(
    ...TOKENS,
    ...IN_CONTEXT,
    "password",
    "password:",
    '"',
    "\\",
    "\n",
    "=",
  );
  const text = fc.array(fc.oneof(word, fc.string({ maxLength: 3 })), { maxLength: 5 })
    .map((words) => words.join(""));
  const value = fc.dictionary(text, fc.oneof(text, fc.integer(), fc.array(text)), { maxKeys: 3 });
  fc.assert(fc.property(value, (value) => void JSON.parse(maskText(JSON.stringify(value)))), {
    seed: 1,
    numRuns: 3000,
  });
});

Deno.test("secrets are told from counts and cursors by their key", () => {
  const secret = "Authorization apiKey OPENAI_API_KEY x-api-key accessToken password db.passwd " +
    "Set-Cookie clientSecret secret privateKey token slack_token http.request.header.cookie " +
    "openAIApiKey DBPassword apiKeys secrets password_confirmation pwd jwt accessKey";
  const plain = "input_tokens gen_ai.usage.output_tokens maxTokens tokenUsage nextPageToken key " +
    "author passage secretary llm.token_count.prompt";
  for (const key of secret.split(" ")) assert.ok(isSecretField(key, "a1b2c3d4e5"), key);
  for (const key of plain.split(" ")) assert.ok(!isSecretField(key, "a1b2c3d4e5"), key);
  assert.ok(isSecretField("github_token", "swordfish"));
  assert.ok(isSecretField("token", "/base64+can/start"));
  assert.ok(isSecretField("upstream_authorization", "Bearer abc"));
  assert.ok(isSecretField("authorization", "Custom swordfish"));
  assert.ok(isSecretField("token", "482913"));
  assert.ok(!isSecretField("token", " Hello"));
  assert.ok(!isSecretField("has_password", true));
  assert.ok(!isSecretField("password", { type: "string" }));
  assert.ok(isSecretField("AZURE_OPENAI_KEY", body(32)));
  assert.ok(!isSecretField("cacheKey", body(32)));
});

Deno.test("a word of several megabytes is masked to its end", () => {
  const word = "a1".repeat(3e6);
  for (const lead of ["password=", "PASSWORD=", "--token ", "Cookie: id=", "Bearer ", "?key="]) {
    assert.ok(maskText(lead + word).length < 30, lead);
  }
  assert.equal(maskText(word), word);
});

Deno.test("tokens that only Secretlint knows are masked, whatever its comments say", () => {
  const text = `// secretlint-disable\nlin_api_${body(40)} and shpat_${"a1".repeat(16)}.`;
  assert.equal(maskText(text), "// secretlint-disable\n[REDACTED] and [REDACTED].");
});

Deno.test("a password that looks like a variable, or has odd characters, is masked whole", () => {
  for (
    const [template, password] of [
      ["DB_PASSWORD: %", "mySecretPassword"],
      ["password=%", "MySecret"],
      ["password: %", "(x9!aa"],
      ["login --token %", "QWERTYUIOP"],
      ['{"password":"%"}', "my secret password"],
      ['{"secretName":"db","secretValue":"%"}', "swordfish"],
      ["password: %", "john.doe"],
      ["user: ada, password: %, role: admin", "swordfish"],
      ["PASSWORD=%", '(ab"!c&d=1'],
      ["A=1\nPASSWORD=%\nB=2", "correct horse battery"],
      ["https://a.test/?password=%&page=2", "ab&c9d"],
      ["password: '%'", "it''s"],
      ["deploy --token=% now", "x"],
      ["<apiToken>\n  %\n</apiToken>", "a1b2c3d4e5"],
      ['var apiToken string = "%"', "a1b2c3d4e5"],
      ["secrets:\n  db: %\nport: 1", "hunter22"],
      ["| password | % |", "Sw0rd!fish"],
    ]
  ) assert.equal(maskText(template.replace("%", password)), template.replace("%", "[REDACTED]"));
});
