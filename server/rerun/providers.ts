// The providers that Try may use. Their addresses and keys come from the operator alone.
import type { Provider } from "../../model/wire/call.ts";
import { PROVIDERS } from "../../model/wire/providers.ts";

export interface TryProvider {
  name: Provider;
  baseUrl: string;
  /** The API key. It is empty for a self-hosted model that needs none. */
  key: string;
}

/**
 * Reads settings such as `openai` or `openai=http://127.0.0.1:11434/v1`.
 *
 * @throws with a one-line message if one cannot be used.
 */
export function readProviders(
  settings: readonly string[],
  variable: (name: string) => string | undefined,
): TryProvider[] {
  const first = (names: string[]): string | undefined =>
    names.map((name) => variable(name)?.trim()).find(Boolean);
  return settings.map((setting, at) => {
    const [, name, given] = /^([^=]*)(?:=(.*))?$/s.exec(setting)!;
    const refuse = (reason: string): Error => new Error(`Cannot use --try ${name}: ${reason}.`);
    if (!Object.hasOwn(PROVIDERS, name)) {
      throw refuse(`name one of ${Object.keys(PROVIDERS).join(", ")}`);
    }
    if (settings.slice(0, at).some((other) => other.split("=")[0] === name)) {
      throw refuse("it is named twice");
    }
    const { baseUrl, urlVariables, keyVariables } = PROVIDERS[name as Provider];
    const address = given ?? first(urlVariables);
    if (address !== undefined && !/^https?:$/.test(URL.parse(address)?.protocol ?? "")) {
      throw refuse(`write its address like ${baseUrl}`);
    }
    const key = first(keyVariables) ?? "";
    if (!key && !address) throw refuse(`set ${keyVariables[0]}`);
    if (/[^!-~]/.test(key)) {
      throw refuse("its key can hold only ASCII letters, digits and punctuation");
    }
    return { name: name as Provider, baseUrl: (address ?? baseUrl).replace(/\/+$/, ""), key };
  });
}
