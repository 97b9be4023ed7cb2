import assert from "node:assert/strict";
import { withoutMarks } from "./markdown_marks.ts";

Deno.test("headings, emphasis, links, lists and tables lose their marks", () => {
  assert.equal(
    withoutMarks("## Quote\n**3 EUR**, _see_ [terms](https://a.example) or `rate`"),
    "Quote\n3 EUR, see terms or rate",
  );
  assert.equal(withoutMarks("- a lamp\n- It has shipped."), "a lamp;\nIt has shipped.");
  assert.equal(withoutMarks("| a | b |\n|---|---|\n| 1 | 2 |"), "a, b;\n\n1, 2;");
});

Deno.test("names and sums that look like marks stay as they are", () => {
  for (const text of ["get_order_status", "2 * 3 * 4", "2*3*4", "__proto__", "a | b", "[1](2)"]) {
    assert.equal(withoutMarks(text), text);
  }
});
