import { z } from "zod";
import {
  type ArgumentForm,
  argumentOf,
  type Question,
  QUESTIONS,
} from "../../model/explorer/questions.ts";

/** This many rows always fit in an answer. */
const MAX_ROWS = 50;

/** The arguments of a question's tool. An answer has a bounded size, so none takes `full`. */
export function argumentShape(question: Question): z.ZodRawShape {
  const { operands, options, required } = QUESTIONS[question];
  return Object.fromEntries(
    [...operands, ...options].filter((name) => name !== "full").map((name) => {
      const form = argumentOf(question, name);
      const schema = schemaOf(form).describe(form.meaning);
      return [name, name === required ? schema : schema.optional()];
    }),
  );
}

function schemaOf(form: ArgumentForm): z.ZodType {
  if (form.type !== "number") return form.type === "flag" ? z.boolean() : z.string();
  const whole = z.int().min(form.min);
  return form.max === undefined ? whole : whole.max(MAX_ROWS);
}
