import asyncio

import shop
from llama_index.core import Settings, VectorStoreIndex
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.schema import TextNode
from llama_index.embeddings.openai import OpenAIEmbedding
from llama_index.llms.openai import OpenAI
from openinference.instrumentation.llama_index import LlamaIndexInstrumentor

Settings.tokenizer = str.split  # The default is downloaded.
Settings.embed_model = OpenAIEmbedding(model="text-embedding-3-small")
usage = {"stream_options": {"include_usage": True}}
Settings.llm = OpenAI(model=shop.GPT, additional_kwargs=usage)

policy = TextNode(text=shop.POLICY, metadata={"file_name": "shipping.md"}, embedding=[0.6, 0.8])
engine = VectorStoreIndex([policy]).as_query_engine()
LlamaIndexInstrumentor().instrument(tracer_provider=shop.start_tracing())


async def ask_expert(question: str) -> str:
    """Asks the expert on shipping."""
    return str(await engine.aquery(question))


async def main():
    if "query" in shop.OPTIONS:
        return await engine.aquery(shop.QUESTION)
    tools = [shop.lookup_order, shop.check_refund, ask_expert]
    support = FunctionAgent(tools=tools, system_prompt=shop.INSTRUCTIONS, streaming=shop.STREAM)
    return await support.run(shop.QUESTION)


with shop.labelled():
    print(asyncio.run(main()))
