import { clip } from "../../model/text/format.ts";
import { HttpError } from "./route.ts";

/**
 * The choice that a parameter names, if it is given.
 *
 * @throws {HttpError} 400 if it is none of them.
 */
export function choiceOf<Choice extends string>(
  name: string,
  text: string | null | undefined,
  choices: readonly Choice[],
): Choice | undefined {
  const choice = choices.find((choice) => choice === text);
  if (choice || !text) return choice;
  throw new HttpError(400, `${name} must be one of ${choices.join(", ")}, not "${clip(text)}".`);
}
