import asyncio
from functools import partial

import shop  # isort: skip
import litellm
import loops
from opentelemetry import trace

shop.start_tracing()
litellm.callbacks = ["otel"]
model = f"anthropic/{shop.CLAUDE}" if "anthropic" in shop.OPTIONS else shop.GPT


async def complete(**request):
    labels = {"user": shop.USER, "litellm_session_id": shop.THREAD, "metadata": {"tags": shop.TAGS}}
    reply = await litellm.acompletion(**request, **labels)
    return [chunk async for chunk in reply] if shop.STREAM else reply


async def main():
    running = asyncio.get_running_loop()

    def create(**request):
        return asyncio.run_coroutine_threadsafe(complete(**request), running).result()

    with trace.get_tracer("shop").start_as_current_span("support"):
        loop = partial(loops.chat, create, model=model)
        print(await asyncio.to_thread(loops.support, shop.QUESTION, loop=loop))
        # LiteLLM makes its spans in the background, after it has answered.
        await asyncio.sleep(1)


asyncio.run(main())
