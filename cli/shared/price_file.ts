import { parse } from "lossless-json";
import { readPrices, usePrices } from "../../model/reading/own_prices.ts";

/** Makes this process use the prices in a file. docs/reading.md describes the format. */
export function usePriceFile(path: string): void {
  try {
    usePrices(readPrices(readJson(path)));
  } catch (cause) {
    throw new Error(`Cannot use the prices in ${path}. ${(cause as Error).message}`, { cause });
  }
}

function readJson(path: string): unknown {
  const text = new TextDecoder().decode(Deno.readFileSync(path));
  if (/[\0\ufffd]/.test(text)) throw new Error("It is not UTF-8 text. Save the file as UTF-8.");
  try {
    // Unlike `JSON.parse`, this refuses a model that is there twice.
    return parse(text, null, Number);
  } catch (error) {
    const lineAt = (_: string, at: string): string =>
      `in line ${text.slice(0, Number(at)).split("\n").length}`;
    throw new Error(`${(error as Error).message.replace(/at position (\d+)/, lineAt)}.`);
  }
}
