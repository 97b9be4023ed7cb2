import asyncio
import logging

import shop
from opentelemetry.sdk._logs import LoggingHandler
from semantic_kernel.agents import ChatCompletionAgent, ChatHistoryAgentThread
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
from semantic_kernel.functions import kernel_function

shop.start_tracing()
# The messages of a model call are written to Python's log.
logger = logging.getLogger("semantic_kernel.utils.telemetry")
logger.addHandler(LoggingHandler())
logger.setLevel(logging.INFO)

service = OpenAIChatCompletion(ai_model_id=shop.GPT)
expert = ChatCompletionAgent(service=service, name="expert", instructions=shop.EXPERT_INSTRUCTIONS)


class Shop:
    @kernel_function
    def lookup_order(self, order_id: str) -> str:
        return shop.lookup_order(order_id)

    @kernel_function
    def check_refund(self, order_id: str) -> str:
        return shop.check_refund(order_id)

    @kernel_function
    async def ask_expert(self, question: str) -> str:
        return str(await expert.get_response(question))


async def main():
    support = ChatCompletionAgent(
        service=service, name="support", instructions=shop.INSTRUCTIONS, plugins=[Shop()]
    )
    thread = ChatHistoryAgentThread(thread_id=shop.THREAD)
    if not shop.STREAM:
        return await support.get_response(shop.QUESTION, thread=thread)
    pieces = support.invoke_stream(shop.QUESTION, thread=thread)
    return "".join([str(piece) async for piece in pieces])


print(asyncio.run(main()))
