import os

import loops
import shop
from traceloop.sdk import Traceloop
from traceloop.sdk.decorators import agent, tool
from traceloop.sdk.instruments import Instruments

Traceloop.init(
    app_name="support",
    api_endpoint=os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"],
    telemetry_enabled=False,
    should_enrich_metrics=False,  # It would download a tokenizer.
    instruments={Instruments.OPENAI, Instruments.ANTHROPIC, Instruments.BEDROCK},
)
Traceloop.set_association_properties(
    {"session_id": shop.THREAD, "user_id": shop.USER, **shop.METADATA}
)


@agent(name="support")
def support(question):
    return loops.support(question, lambda work: tool(name=work.__name__)(work))


with shop.expected_failure():
    print(support(shop.QUESTION))
