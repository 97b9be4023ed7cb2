import shop
from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool
from openinference.instrumentation.crewai import CrewAIInstrumentor
from openinference.instrumentation.openai import OpenAIInstrumentor

provider = shop.start_tracing()
CrewAIInstrumentor().instrument(tracer_provider=provider)
OpenAIInstrumentor().instrument(tracer_provider=provider)


def run(role, instructions, question, tools):
    llm = LLM(model=f"openai/{shop.GPT}", stream=shop.STREAM)
    agent = Agent(role=role, goal="Answer.", backstory=instructions, tools=tools, llm=llm)
    task = Task(description="{question}", expected_output="One sentence.", agent=agent)
    return Crew(name=role, agents=[agent], tasks=[task]).kickoff({"question": question}).raw


def ask_expert(question: str) -> str:
    """Asks the expert on shipping."""
    return run("expert", shop.EXPERT_INSTRUCTIONS, question, [])


with shop.labelled():
    tools = [tool(shop.lookup_order), tool(shop.check_refund), tool(ask_expert)]
    print(run("support", shop.INSTRUCTIONS, shop.QUESTION, tools))
