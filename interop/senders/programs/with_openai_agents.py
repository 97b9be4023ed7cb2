import asyncio

import shop
from agents import Agent, Runner, function_tool, set_default_openai_api, set_trace_processors
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

set_trace_processors([])  # No uploads to OpenAI.
OpenAIAgentsInstrumentor().instrument(tracer_provider=shop.start_tracing())
if "chat" in shop.OPTIONS:
    set_default_openai_api("chat_completions")

expert = Agent(name="expert", model=shop.GPT, instructions=shop.EXPERT_INSTRUCTIONS)
tools = [
    function_tool(shop.lookup_order),
    function_tool(shop.check_refund),
    expert.as_tool("ask_expert", "Asks the expert on shipping."),
]
support = Agent(name="support", model=shop.GPT, instructions=shop.INSTRUCTIONS, tools=tools)


async def main():
    if not shop.STREAM:
        return (await Runner.run(support, shop.QUESTION)).final_output
    run = Runner.run_streamed(support, shop.QUESTION)
    async for _ in run.stream_events():
        pass
    return run.final_output


with shop.labelled(), shop.expected_failure():
    print(asyncio.run(main()))
