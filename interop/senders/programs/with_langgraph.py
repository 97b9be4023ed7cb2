import shop
from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import ToolException, tool
from langchain_core.tracers.langchain import wait_for_all_tracers

provider = shop.start_tracing()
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
def check_refund(order_id: str) -> str:
    """Checks whether an order was refunded."""
    try:
        return shop.check_refund(order_id)
    except RuntimeError as error:
        raise ToolException(str(error)) from error


@tool
def ask_expert(question: str) -> str:
    """Asks the expert on shipping."""
    Policies().invoke(question)
    return expert.invoke({"messages": [("user", question)]})["messages"][-1].text


check_refund.handle_tool_error = True
tools = [shop.lookup_order, check_refund, ask_expert]
support = create_agent(model, tools, name="support", system_prompt=shop.INSTRUCTIONS)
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
    print(state["messages"][-1].text)
wait_for_all_tracers()
