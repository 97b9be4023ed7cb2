import { checkOptionNames } from "../../tracing/options.ts";

/**
 * What a tool gives in place of its recorded result. An `Error` is thrown. A function gets the
 * call's arguments and the recorded result, if there is one.
 */
export type Replacement =
  // deno-lint-ignore no-explicit-any
  | ((args: any, recorded: any) => unknown)
  | object
  | string
  | number
  | boolean
  | null;

/** What may happen for real in a rerun, and what is to go differently. By default nothing does. */
export interface RerunOptions {
  /**
   * Where the real model takes over: at the model call with this number, counted from 1, at the
   * step with this name or span id, or at the first `"divergence"`.
   */
  liveFrom?: number | "divergence" | (string & Record<never, never>);
  /**
   * Runs tools for real, even where the recording has their results: all of them, or those that are
   * named. With `liveFrom`, `"new"` runs only the calls that the recording cannot answer.
   */
  runTools?: boolean | "new" | readonly string[];
  /** Other results for some tools, by the tool's name. */
  replace?: Record<string, Replacement>;
  /** Your own error classes, so that a recorded error is an instance of its class again. */
  errors?: readonly (abstract new (...args: never[]) => Error)[];
  /** Writes the new run to this file. `true` replaces the recording's own file. */
  save?: boolean | string | URL;
}

const NAMES = ["liveFrom", "runTools", "replace", "errors", "save"];
const HINTS = {
  live: "liveFrom",
  results: "replace",
  tools: "replace or runTools",
  update: "save",
};

/** Throws for an unknown or invalid option. */
export function checkRerunOptions(options: RerunOptions): void {
  checkOptionNames("rerun()", options, NAMES, HINTS);
  const { liveFrom = 1, runTools = false, replace = {}, errors = [], save = false } = options;
  const isListOf = (list: unknown, type: string): boolean =>
    Array.isArray(list) && list.every((item) => type === typeof item);
  const checks: [boolean, string][] = [
    [
      typeof liveFrom === "number" || typeof liveFrom === "string",
      "liveFrom must be a model call's number, a step's name or \"divergence\"",
    ],
    [
      typeof runTools === "boolean" || runTools === "new" || isListOf(runTools, "string"),
      'runTools must be true, false, "new" or a list of tools\' names',
    ],
    [runTools !== "new" || options.liveFrom !== undefined, 'runTools "new" needs liveFrom'],
    [
      typeof replace === "object" && replace !== null && !Array.isArray(replace),
      "replace must be an object of results, by the tools' names",
    ],
    [isListOf(errors, "function"), "errors must be a list of classes"],
    [
      /^(?:boolean|string)$/.test(typeof save) || save instanceof URL,
      "save must be true or a path",
    ],
  ];
  const [, cause] = checks.find(([isRight]) => !isRight) ?? [];
  if (cause) throw new TypeError(`Cannot read the options of rerun(): ${cause}`);
}
