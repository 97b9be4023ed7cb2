import { z } from "zod";
import { MEANINGS, type Question } from "../../model/explorer/questions.ts";

/** So many rows always fit in an answer. */
const MAX_ROWS = 50;

const text = (meaning: string): z.ZodType => z.string().describe(meaning).optional();
const count = (meaning: string, min: number): z.ZodType =>
  z.int().min(min).describe(meaning).optional();

const limit = z.int().min(1).max(MAX_ROWS).describe(MEANINGS.limit).optional();
const offset = count(MEANINGS.offset, 0);
const cursor = text(MEANINGS.cursor);

/** The arguments that each tool takes. */
export const ARGUMENT_SHAPES: Record<Question, z.ZodRawShape> = {
  list: { limit, cursor },
  search: { query: z.string().describe(MEANINGS.query), limit, cursor },
  show: {
    trace: text(MEANINGS.trace),
    step: count(MEANINGS.step, 1),
    span: text(MEANINGS.span),
    part: text(MEANINGS.part),
    all: z.boolean().describe(MEANINGS.all).optional(),
    offset,
    limit,
  },
  errors: { trace: text(MEANINGS.failedTrace), query: text(MEANINGS.query), offset, limit, cursor },
  diff: {
    a: text(MEANINGS.a),
    b: text(MEANINGS.b),
    row: count(MEANINGS.row, 1),
    part: text(MEANINGS.diffPart),
    offset,
    limit,
  },
};
