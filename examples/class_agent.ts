// An agent that is a plain class. It sets nothing up: the first traced object finds the viewer.
import { noTrace, setSession, traced, withSpan } from "nodeartifact";
import { ScriptedModel } from "./scripted_model.ts";

const INVOICES = new Map([["I-88", { lines: [19.5, 19.5, 4], charged: 62.5 }]]);

const model = new ScriptedModel([
  { text: "Invoice I-88 adds up to 43 EUR, so we owe you 19.50 EUR.", tokens: [112, 23] },
]);

@traced
class BillingAgent {
  async answer(ticket: string): Promise<string> {
    const id = this.invoiceId(ticket);
    const invoice = withSpan(
      "tool_execution.get_invoice",
      { input: { id } },
      () => INVOICES.get(id),
    );
    if (!invoice) return "I could not find that invoice.";
    return await this.explain(ticket, this.total(invoice.lines), invoice.charged);
  }

  invoiceId(ticket: string): string {
    return /I-\d+/.exec(ticket)?.[0] ?? "";
  }

  explain(ticket: string, due: number, charged: number): Promise<string> {
    return withSpan("generation", async () => {
      const reply = await model.invoke([
        { role: "system", content: "You explain invoices in one sentence." },
        { role: "user", content: `${ticket}\nDue: ${due} EUR. Charged: ${charged} EUR.` },
      ]);
      return reply.text;
    });
  }

  @noTrace
  total(lines: number[]): number {
    return lines.reduce((sum, line) => sum + line, 0);
  }
}

setSession("billing-5");
console.log(await new BillingAgent().answer("I think invoice I-88 charged me too much."));
