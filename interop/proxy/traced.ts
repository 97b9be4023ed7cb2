// Sends one span to the endpoint that it is given, and prints the address of its trace.
import { currentTrace, enableTracing, exporters, withSpan } from "../../mod.ts";

const [endpoint, token] = Deno.args;
const headers = { authorization: `Bearer ${token}` };
enableTracing({ exporters: [exporters.otlp(endpoint, { headers })] });
console.log(withSpan("from the library", () => currentTrace()?.url));
