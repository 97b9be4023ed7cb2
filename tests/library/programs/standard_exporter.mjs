// Exits at once, with a span still queued for one of OpenTelemetry's own exporters.
import { ConsoleSpanExporter } from "@opentelemetry/sdk-trace-base";
import { enableTracing, withSpan } from "nodeartifact";
import process from "node:process";

enableTracing({ exporters: [new ConsoleSpanExporter()] });
withSpan("the work", () => "done");
process.exit(3);
