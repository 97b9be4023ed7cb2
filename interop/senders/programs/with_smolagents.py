import shop
from openinference.instrumentation.smolagents import SmolagentsInstrumentor
from smolagents import OpenAIServerModel, ToolCallingAgent, tool

SmolagentsInstrumentor().instrument(tracer_provider=shop.start_tracing())


@tool
def lookup_order(order_id: str) -> str:
    """Looks an order up.

    Args:
        order_id: The order.
    """
    return shop.lookup_order(order_id)


@tool
def check_refund(order_id: str) -> str:
    """Checks whether an order was refunded.

    Args:
        order_id: The order.
    """
    return shop.check_refund(order_id)


options = {"model": OpenAIServerModel(shop.GPT), "verbosity_level": -1, "stream_outputs": shop.STREAM}
expert = ToolCallingAgent([], name="ask_expert", description="Knows shipping.", **options)
support = ToolCallingAgent(
    [lookup_order, check_refund],
    name="support",
    instructions=shop.INSTRUCTIONS,
    managed_agents=[expert],
    **options,
)
with shop.labelled():
    print(support.run(shop.QUESTION))
