import asyncio

import shop
from pydantic_ai import Agent, ModelRetry

shop.start_tracing()
Agent.instrument_all()

model = f"openai:{shop.GPT}"
if "anthropic" in shop.OPTIONS:
    model = f"anthropic:{shop.CLAUDE}"
if "gemini" in shop.OPTIONS:
    model = f"google:{shop.GEMINI}"
expert = Agent(model, name="expert", instructions=shop.EXPERT_INSTRUCTIONS)
support = Agent(model, name="support", instructions=shop.INSTRUCTIONS, tools=[shop.lookup_order])


@support.tool_plain
def check_refund(order_id: str) -> str:
    try:
        return shop.check_refund(order_id)
    except RuntimeError as error:
        raise ModelRetry(str(error)) from error


@support.tool_plain
async def ask_expert(question: str) -> str:
    return (await expert.run(question)).output


async def main():
    options = {"conversation_id": shop.THREAD, "metadata": {"user_id": shop.USER, **shop.METADATA}}
    if not shop.STREAM:
        return (await support.run(shop.QUESTION, **options)).output
    async with support.run_stream(shop.QUESTION, **options) as run:
        return await run.get_output()


with shop.expected_failure():
    print(asyncio.run(main()))
