import asyncio

import shop
from pipecat.adapters.schemas.tools_schema import ToolsSchema
from pipecat.frames.frames import EndFrame, LLMContextFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.runner import PipelineRunner
from pipecat.pipeline.task import PipelineParams, PipelineTask
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.services.llm_service import FunctionCallParams

shop.start_tracing()


async def lookup_order(params: FunctionCallParams, order_id: str):
    """Looks an order up.

    Args:
        order_id: The order.
    """
    await params.result_callback(shop.lookup_order(order_id))


def service():
    if "anthropic" in shop.OPTIONS:
        from pipecat.services.anthropic.llm import AnthropicLLMService as Service
    else:
        from pipecat.services.openai.llm import OpenAILLMService as Service
    model = shop.CLAUDE if "anthropic" in shop.OPTIONS else shop.GPT
    settings = Service.Settings(model=model, system_instruction=shop.INSTRUCTIONS)
    return Service(api_key="mock", settings=settings)


async def main():
    llm = service()
    llm.register_direct_function(lookup_order)
    context = LLMContext([{"role": "user", "content": shop.QUESTION}], ToolsSchema([lookup_order]))
    assistant = LLMContextAggregatorPair(context).assistant()
    task = PipelineTask(
        Pipeline([llm, assistant]),
        params=PipelineParams(enable_metrics=True, enable_usage_metrics=True),
        enable_tracing=True,
        conversation_id=shop.THREAD,
        additional_span_attributes={"user.id": shop.USER},
    )

    @assistant.event_handler("on_assistant_turn_stopped")
    async def end(_, message):
        if message.content:
            print(message.content)
            await task.queue_frame(EndFrame())

    await task.queue_frame(LLMContextFrame(context))
    await PipelineRunner(handle_sigint=False).run(task)


asyncio.run(main())
