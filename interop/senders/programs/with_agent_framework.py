import asyncio

import shop
from agent_framework import Agent, AgentSession
from agent_framework.observability import enable_instrumentation
from agent_framework.openai import OpenAIChatClient

shop.start_tracing()
enable_instrumentation(enable_sensitive_data=True)

client = OpenAIChatClient(model=shop.GPT)
expert = Agent(client=client, name="ask_expert", instructions=shop.EXPERT_INSTRUCTIONS)
tools = [shop.lookup_order, shop.check_refund, expert.as_tool()]
support = Agent(
    client=client,
    name="support",
    instructions=shop.INSTRUCTIONS,
    tools=tools,
    default_options={"store": False},
)


async def main():
    session = AgentSession(session_id=shop.THREAD)
    if not shop.STREAM:
        return (await support.run(shop.QUESTION, session=session)).text
    updates = support.run(shop.QUESTION, session=session, stream=True)
    return "".join([update.text async for update in updates])


with shop.expected_failure():
    print(asyncio.run(main()))
