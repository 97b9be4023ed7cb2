// Unless it is given a base URL, `autoevals` sends each case, with the user's OpenAI key, to the
// gateway of Braintrust, who make it. Here that happens only if the user has chosen the gateway.
import { errorResponse, FORMATS } from "../../model/wire/formats.ts";
import { PROVIDERS } from "../../model/wire/providers.ts";
import { readEnv } from "../../tracing/env.ts";

/** Its address today, and in earlier versions of `autoevals`. */
const GATEWAY =
  /^https:\/\/(?:gateway\.braintrust\.dev(?:\/v1)?|api\.braintrust\.dev\/v1\/proxy|braintrustproxy\.com\/v1)(?=\/)/;

/** The address that a judge's request is to go to, or an error response if none is safe. */
export function withoutGateway(url: string, headers: Headers): string | Response {
  if (!GATEWAY.test(url)) return url;
  const hasKey = (variable: string): boolean =>
    headers.get("authorization") === `Bearer ${readEnv(variable)}`;
  const isNamed = ["OPENAI_BASE_URL", "BRAINTRUST_AI_GATEWAY_URL"]
    .some((variable) => GATEWAY.test(`${readEnv(variable)}/`));
  if (isNamed || hasKey("BRAINTRUST_API_KEY")) return url;
  if (hasKey("OPENAI_API_KEY")) return url.replace(GATEWAY, PROVIDERS.openai.baseUrl);
  // A key from the code could be for either service, and must not reach the other.
  return errorResponse(
    FORMATS.chat,
    400,
    "This judge would send the case to Braintrust's gateway. Set OPENAI_BASE_URL to your " +
      "provider's address, or to the gateway's if you mean to use it.",
  );
}
