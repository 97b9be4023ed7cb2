import shop
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, ToolRetryMiddleware, before_model
from langchain.chat_models import init_chat_model
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import tool
from langchain_core.tracers.langchain import wait_for_all_tracers
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

shop.start_tracing()
if "langsmith" not in shop.OPTIONS:
    from openinference.instrumentation.langchain import LangChainInstrumentor

    LangChainInstrumentor().instrument()

name = f"anthropic:{shop.CLAUDE}" if "anthropic" in shop.OPTIONS else f"openai:{shop.GPT}"
model = init_chat_model(name, stream_usage=True)
expert = create_agent(model, name="expert", system_prompt=shop.EXPERT_INSTRUCTIONS)


class Policies(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        return [Document(shop.POLICY, metadata={"source": "shipping.md"})]


@tool
def ask_expert(question: str) -> str:
    """Asks the expert on shipping."""
    Policies().invoke(question)
    return expert.invoke({"messages": [("user", question)]})["messages"][-1].text


@before_model
def wait(state, runtime):
    """Makes LangSmith export the start of the run before its end, as it does for a slow model."""
    wait_for_all_tracers()


tools = [shop.lookup_order, shop.check_refund, ask_expert]
approval = HumanInTheLoopMiddleware({"check_refund": True})
support = create_agent(
    model,
    tools,
    name="support",
    system_prompt=shop.INSTRUCTIONS,
    middleware=[
        ToolRetryMiddleware(max_retries=0),
        *([approval] if "pause" in shop.OPTIONS else []),
        *([wait] if "fail" in shop.OPTIONS else []),
    ],
    checkpointer=InMemorySaver(),
)
config = {
    "configurable": {"thread_id": shop.THREAD},
    "tags": shop.TAGS,
    "metadata": {"user_id": shop.USER, **shop.METADATA},
}
with shop.expected_failure():
    state = {"messages": [{"role": "user", "content": shop.QUESTION}]}
    modes = ["values", "messages"] if shop.STREAM else ["values"]
    for mode, value in support.stream(state, config, stream_mode=modes):
        state = value if mode == "values" else state
    if "pause" in shop.OPTIONS:
        state = support.invoke(Command(resume={"decisions": [{"type": "approve"}]}), config)
    print(state["messages"][-1].text)
wait_for_all_tracers()
