import asyncio

import shop
from livekit.agents import Agent, AgentSession, ToolError, function_tool
from livekit.agents.telemetry import set_tracer_provider
from livekit.plugins import openai

set_tracer_provider(shop.start_tracing(), metadata={"session.id": shop.THREAD, "user.id": shop.USER})


@function_tool
async def lookup_order(order_id: str) -> str:
    """Looks an order up."""
    return shop.lookup_order(order_id)


@function_tool
async def check_refund(order_id: str) -> str:
    """Checks whether an order was refunded."""
    try:
        return shop.check_refund(order_id)
    except RuntimeError as error:
        raise ToolError(str(error)) from error


async def main():
    # A session without a room takes text.
    async with AgentSession(llm=openai.LLM(model=shop.GPT), vad=None) as session:
        await session.start(Agent(instructions=shop.INSTRUCTIONS, tools=[lookup_order, check_refund]))
        result = await session.run(user_input=shop.QUESTION)
        print(result.events[-1].item.text_content)


asyncio.run(main())
