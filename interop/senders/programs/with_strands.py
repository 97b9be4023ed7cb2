import shop
from strands import Agent, tool

shop.start_tracing()


def model():
    if "bedrock" in shop.OPTIONS:
        from strands.models import BedrockModel

        return BedrockModel(model_id=shop.BEDROCK, streaming=False)
    if "anthropic" in shop.OPTIONS:
        from strands.models.anthropic import AnthropicModel

        return AnthropicModel(model_id=shop.CLAUDE, max_tokens=500)
    from strands.models.openai import OpenAIModel

    return OpenAIModel(model_id=shop.GPT)


@tool
def ask_expert(question: str) -> str:
    """Asks the expert on shipping."""
    expert = Agent(
        name="expert", model=model(), system_prompt=shop.EXPERT_INSTRUCTIONS, callback_handler=None
    )
    return str(expert(question))


support = Agent(
    name="support",
    model=model(),
    system_prompt=shop.INSTRUCTIONS,
    tools=[tool(shop.lookup_order), tool(shop.check_refund), ask_expert],
    trace_attributes={"session.id": shop.THREAD, "user.id": shop.USER, "tags": shop.TAGS},
    callback_handler=None,
)
with shop.expected_failure():
    print(support(shop.QUESTION))
