import asyncio

import shop
from google.adk.agents import Agent, RunConfig
from google.adk.agents.run_config import StreamingMode
from google.adk.runners import InMemoryRunner
from google.adk.tools.agent_tool import AgentTool
from google.genai import types

shop.start_tracing()
if "instrumented" in shop.OPTIONS:
    from opentelemetry.instrumentation.google_genai import GoogleGenAiSdkInstrumentor

    GoogleGenAiSdkInstrumentor().instrument()

expert = Agent(name="ask_expert", model=shop.GEMINI, instruction=shop.EXPERT_INSTRUCTIONS)
support = Agent(
    name="support",
    model=shop.GEMINI,
    instruction=shop.INSTRUCTIONS,
    tools=[shop.lookup_order, shop.check_refund, AgentTool(expert)],
    on_tool_error_callback=lambda tool, args, tool_context, error: {"error": str(error)},
)


async def main():
    runner = InMemoryRunner(agent=support, app_name="shop")
    ids = {"user_id": shop.USER, "session_id": shop.THREAD}
    await runner.session_service.create_session(app_name="shop", **ids)
    message = types.Content(role="user", parts=[types.Part(text=shop.QUESTION)])
    config = RunConfig(streaming_mode=StreamingMode.SSE if shop.STREAM else StreamingMode.NONE)
    async for event in runner.run_async(new_message=message, run_config=config, **ids):
        if event.is_final_response() and event.content:
            print(event.content.parts[-1].text)


with shop.expected_failure():
    asyncio.run(main())
