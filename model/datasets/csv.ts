import { parse } from "csv-parse/sync";
import { clip } from "../text/format.ts";
import { parseJson, textOf } from "../text/json.ts";
import { type Case, CODE_FENCE, DatasetError, fieldsOf, linesAfter } from "./case.ts";

const DELIMITERS = [",", ";", "\t", "|"];
/** A title or a few remarks may stand above the header. */
const HEADER_WITHIN = 20;
const NEW_HEADER = "id,input,expected,traceId\n";
/** A spreadsheet runs a cell that starts so as a formula, unless an apostrophe goes first. */
const FORMULA = /^'*(?:[=@]|[+-](?![\d.,]+$))/;

interface Row {
  cells: string[];
  /** The line on which the row ends, from 1. */
  line: number;
}

interface Header {
  delimiter: string;
  /** For each column, its field. That of a column without a name is empty. */
  fields: string[];
  row: Row;
}

/**
 * Reads the rows under the header that has an `input` column. Cells are text, but for an input that
 * is a JSON object or list.
 *
 * @throws {DatasetError}
 */
export function readCsv(text: string): Case[] {
  if (text.trim() === "") return [];
  const { delimiter, fields, row: header } = findHeader(text);
  const twice = fields.find((field, at) => field !== "" && fields.indexOf(field) !== at);
  if (twice) throw new DatasetError(`two columns are named "${clip(twice)}"`);
  const cases = rowsOf(text, delimiter, header.line)
    // A file that was joined from several repeats its header.
    .filter(({ cells }) => cells.some((cell, at) => cell !== header.cells[at]))
    .map((row) => toCase(row, { delimiter, fields }));
  if (cases.length > 1 && cases.every(({ input }) => input === "")) {
    throw new DatasetError("its column of inputs is empty");
  }
  return cases;
}

function toCase({ cells, line }: Row, { delimiter, fields }: Omit<Header, "row">): Case {
  if (cells.slice(fields.length).some(Boolean)) {
    throw new DatasetError(
      `line ${line} has ${cells.length} cells under a header of ${fields.length}. ` +
        `Put a cell that holds "${delimiter}" in quotes`,
    );
  }
  const item = Object.fromEntries(
    fields.flatMap((field, at) => field && cells[at] ? [[field, unescaped(cells[at])]] : []),
  );
  // An empty input is a case worth having, but a total or a remark under the table is not one.
  if (item.input === undefined && item.expected === undefined) {
    throw new DatasetError(`line ${line} has neither an input nor an expected value`);
  }
  const { input = "" } = item;
  return { ...item, input: /^[[{]/.test(input) ? parseJson(input) ?? input : input };
}

/** The text with more cases, in the columns that it has. */
export function withCsv(text: string, cases: readonly Case[]): string {
  const start = text.trim() === "" ? NEW_HEADER : text;
  const { delimiter, fields } = findHeader(start);
  if (!fields.includes("expected") && cases.some(({ expected }) => expected !== undefined)) {
    throw new DatasetError('it has no column "expected" for the answers. Add one to its header');
  }
  const lines = cases.map((item) =>
    fields.map((field) => toCell(Object.hasOwn(item, field) ? item[field] : undefined)).join(
      delimiter,
    )
  );
  return start + linesAfter(start, lines);
}

/**
 * Finds the first row with an input column. Of several delimiters, it takes the one that gives most
 * columns.
 */
function findHeader(text: string): Header {
  const headers = DELIMITERS.flatMap((delimiter) =>
    rowsOf(text, delimiter, 0, HEADER_WITHIN)
      .map((row) => ({ delimiter, fields: fieldsOf(row.cells), row }))
      .find(({ fields }) => fields.includes("input")) ?? []
  );
  const [header] = headers.sort((a, b) =>
    a.row.line - b.row.line || b.fields.length - a.fields.length
  );
  if (header) return header;
  const [first] = text.trim().split(/[\r\n]/, 1);
  throw new DatasetError(`it has no header with a column "input". It begins: ${clip(first, 120)}`);
}

/** The non-empty rows after a line. With a `limit`, rows that are not valid CSV are skipped. */
function rowsOf(text: string, delimiter: string, afterLine: number, limit?: number): Row[] {
  const rows: Row[] = [];
  try {
    parse(text, {
      delimiter,
      record_delimiter: ["\r\n", "\n", "\r"],
      trim: true,
      relax_quotes: true,
      relax_column_count: true,
      skip_records_with_error: limit !== undefined,
      to_line: limit,
      on_record(cells: string[], { lines: line }): undefined {
        if (line > afterLine && cells.some(Boolean) && !CODE_FENCE.test(cells.join(""))) {
          rows.push({ cells, line });
        }
      },
    });
  } catch (cause) {
    throw new DatasetError((cause as Error).message.replace(/^[\w ]+: /, ""), { cause });
  }
  return rows;
}

function unescaped(cell: string): string {
  return cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell;
}

function toCell(value: unknown): string {
  const text = value === undefined ? "" : textOf(value);
  const safe = FORMULA.test(text) ? `'${text}` : text;
  return /[",;|\t\r\n]|^\s|\s$/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}
