"""What the programs share: a shop's tools, and OpenTelemetry's usual set-up."""

import os
import sys
from contextlib import nullcontext, suppress

INSTRUCTIONS = "You are a support agent for an online shop."
EXPERT_INSTRUCTIONS = "You know all about shipping."
QUESTION = "Où est ma commande A-1042?"
THREAD = "th-1"
USER = "customer-7"
TAGS = ["beta", "web"]
METADATA = {"plan": "pro"}
POLICY = "Parcels leave the warehouse within a day."

# The words after the program's name choose a provider, streaming and so on.
OPTIONS = set(sys.argv[1:])
STREAM = "stream" in OPTIONS
GPT = "gpt-missing" if "fail" in OPTIONS else "gpt-5-mini"
CLAUDE = "claude-sonnet-4-5-20250929"
GEMINI = "gemini-missing" if "fail" in OPTIONS else "gemini-2.5-flash"
BEDROCK = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"


def _stay_on_loopback(event, args):
    if event == "socket.getaddrinfo":
        host = args[0]
    elif event == "socket.connect" and isinstance(args[1], tuple):
        host = args[1][0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1"):
        print(f"Kept from reaching {host}", file=sys.stderr)
        raise OSError(f"{host} is not on loopback")


sys.addaudithook(_stay_on_loopback)


def expected_failure():
    return suppress(Exception) if "fail" in OPTIONS else nullcontext()


def lookup_order(order_id: str) -> str:
    """Looks an order up."""
    return f"{order_id} left the warehouse"


def check_refund(order_id: str) -> str:
    """Checks whether an order was refunded."""
    raise RuntimeError("The refund service is down")


def start_tracing():
    """Sends spans and log records to OTEL_EXPORTER_OTLP_ENDPOINT, and flushes them at exit."""
    from opentelemetry import _logs, trace
    from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk._logs import LoggerProvider
    from opentelemetry.sdk._logs.export import BatchLogRecordProcessor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    logs = LoggerProvider()
    logs.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
    _logs.set_logger_provider(logs)
    return provider


def traces_url():
    return os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] + "/v1/traces"


def labelled():
    """OpenInference's way to say whose run it is."""
    from openinference.instrumentation import using_attributes

    return using_attributes(session_id=THREAD, user_id=USER, tags=TAGS, metadata=METADATA)
