// Sends one span with configure(), to the address in its argument if it has one.
import { configure } from "nodeartifact";
import process from "node:process";

configure({ endpoint: process.argv[2] }).getTracer("app").startSpan("work").end();
