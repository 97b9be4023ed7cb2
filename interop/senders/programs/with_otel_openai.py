import loops
import shop
from opentelemetry import trace
from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor

shop.start_tracing()
OpenAIInstrumentor().instrument()

attributes = {"session.id": shop.THREAD, "user.id": shop.USER}
with shop.expected_failure():
    with trace.get_tracer("shop").start_as_current_span("support", attributes=attributes):
        print(loops.support(shop.QUESTION))
