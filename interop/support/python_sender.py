"""Records one run of SPANS spans and one log record. `opentelemetry-instrument` sets up the rest."""

import logging
import sys

from opentelemetry import logs, metrics, trace

logging.basicConfig()
tracer = trace.get_tracer("check")
metrics.get_meter("check").create_counter("runs").add(1)
with tracer.start_as_current_span("run"):
    logs.get_logger("check").emit(body="the cache was cold")
    for turn in range(int(sys.argv[1]) - 1):
        tracer.start_span("chat", attributes={"prompt": f"Größe {turn} " * 2000}).end()
