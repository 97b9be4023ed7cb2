import asyncio

import shop
from nooa import Agent
from nooa.tracing import enable_tracing, exporters, flush_traces, set_session
from nooa.unifiedllm.registry import get_llm_client

enable_tracing([exporters.otlp(shop.traces_url())])
set_session(shop.THREAD)


class Support(Agent, llm=get_llm_client(shop.GPT)):
    """You are a support agent for an online shop."""

    def lookup_order(self, order_id: str) -> str:
        return shop.lookup_order(order_id)

    async def answer(self, question: str) -> str:
        """Answer the customer."""
        ...


print(asyncio.run(Support().answer(shop.QUESTION)))
flush_traces()
