// The filters whose name ends in a key that the user chooses, such as `meta.plan`.
import { someVote } from "../scores/trace_scores.ts";
import { readComparison, type Test } from "./comparisons.ts";
import { type Filter, when } from "./filter.ts";
import { readName, readNumber } from "./values.ts";

const A_VALUE = "a value, in which * stands for any text, or a comparison such as >5";

/** Reads a comparison, which also applies to numbers that were sent as text, or else a name. */
export function readValue(text: string): Test<string | number | boolean> | undefined {
  const isComparison = /^[<>]|^-?[\d.]+\.\.-?[\d.]+$/.test(text);
  const compares = readComparison(text, readNumber);
  const isNumberThatPasses: Test<string | number | boolean> = (value) =>
    compares!(typeof value === "string" ? readNumber(value) : value as number);
  if (isComparison) return compares && isNumberThatPasses;
  const isName = readName(text);
  const isExact = text.startsWith("=");
  // Only a real number is compared as a number, because the versions "1.10" and "1.1" differ.
  return (value) =>
    value !== undefined && value !== null &&
    (isName(String(value)) ||
      (!isExact && typeof value === "number" && compares?.(value) === true));
}

export const METADATA_FILTER: Filter = {
  name: "meta.KEY",
  group: "Run",
  example: "meta.plan:pro",
  meaning: "Has this value of a metadata key",
  takes: A_VALUE,
  compares: true,
  readsDetails: true,
  withKey: (key) => ({
    read: (value) =>
      when(
        readValue(value),
        (test, { metadata }) => Object.hasOwn(metadata, key) && test(metadata[key]),
      ),
  }),
};

export const SCORE_FILTER: Filter = {
  name: "score.NAME",
  group: "Review",
  example: "score.thumbs:0",
  meaning: "Has this score; also <0.5, a label, or *",
  takes: "a number, a comparison such as <0.5, true, false, a label, or * for any",
  compares: true,
  readsNotes: true,
  withKey: (key) => ({
    read(value) {
      const truth = ["false", "true"].indexOf(value.toLowerCase());
      return when(
        readValue(value),
        (test, { scores }) =>
          scores.some((score) =>
            score[0] === key &&
            someVote(score, (vote) => test(vote) || (truth >= 0 && vote === truth))
          ),
      );
    },
  }),
};

export const ATTRIBUTE_FILTER: Filter = {
  name: "attr.KEY",
  group: "Content",
  example: "attr.http.route:/chat",
  meaning: "A span or its resource has this attribute",
  takes: A_VALUE,
  compares: true,
  withKey: (attribute) => ({ attribute }),
};
