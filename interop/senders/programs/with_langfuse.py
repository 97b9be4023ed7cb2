import os

import shop  # isort: skip
import langfuse.openai  # noqa: F401
import loops
from langfuse import Langfuse, observe, propagate_attributes
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

client = Langfuse(
    public_key="unused",
    secret_key="unused",
    base_url=os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"],
    span_exporter=OTLPSpanExporter(),
)


@observe(as_type="retriever")
def policies(query):
    return [{"content": shop.POLICY, "source": "shipping.md"}]


@observe(as_type="agent")
def support(question):
    policies(question)
    return loops.support(question, observe(as_type="tool"))


labels = {"session_id": shop.THREAD, "user_id": shop.USER, "tags": shop.TAGS}
with propagate_attributes(metadata=shop.METADATA, **labels), shop.expected_failure():
    print(support(shop.QUESTION))
client.flush()
