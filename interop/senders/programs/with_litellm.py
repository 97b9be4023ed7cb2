import asyncio
from functools import partial

import shop  # isort: skip
import litellm
import loops
from litellm.integrations.custom_logger import CustomLogger
from opentelemetry import trace

logged = asyncio.Semaphore(0)


class AfterSpans(CustomLogger):
    """LiteLLM makes its spans in the background, in a callback that runs before this one."""

    async def async_log_success_event(self, kwargs, response_obj, start_time, end_time):
        logged.release()


shop.start_tracing()
litellm.callbacks = ["otel", AfterSpans()]
model = f"anthropic/{shop.CLAUDE}" if "anthropic" in shop.OPTIONS else shop.GPT


async def complete(**request):
    labels = {"user": shop.USER, "litellm_session_id": shop.THREAD, "metadata": {"tags": shop.TAGS}}
    reply = await litellm.acompletion(**request, **labels)
    if shop.STREAM:
        reply = [chunk async for chunk in reply]
    await logged.acquire()
    return reply


async def main():
    running = asyncio.get_running_loop()

    def create(**request):
        return asyncio.run_coroutine_threadsafe(complete(**request), running).result()

    with trace.get_tracer("shop").start_as_current_span("support"):
        loop = partial(loops.chat, create, model=model)
        print(await asyncio.to_thread(loops.support, shop.QUESTION, loop=loop))


asyncio.run(main())
