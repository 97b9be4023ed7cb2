"""An agent's loop on each provider's bare client, for the senders that instrument clients."""

import inspect
import json

import shop


def _schema(tool):
    names = list(inspect.signature(tool).parameters)
    properties = {name: {"type": "string"} for name in names}
    return {"type": "object", "properties": properties, "required": names}


def _run(tools, name, arguments):
    try:
        return tools[name](**arguments)
    except RuntimeError as error:
        return str(error)


def chat(create, instructions, question, tools, model=shop.GPT):
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": question}]
    options = {"stream": True, "stream_options": {"include_usage": True}} if shop.STREAM else {}
    if tools:
        options["tools"] = [
            {"type": "function", "function": {"name": name, "parameters": _schema(tool)}}
            for name, tool in tools.items()
        ]
    while True:
        reply = create(model=model, messages=list(messages), **options)
        if shop.STREAM:
            parts = [choice.delta for chunk in reply for choice in chunk.choices]
        else:
            parts = [reply.choices[0].message]
        calls = []
        for piece in (call for part in parts for call in part.tool_calls or []):
            if piece.id:
                function = {"name": piece.function.name, "arguments": ""}
                calls.append({"id": piece.id, "type": "function", "function": function})
            calls[-1]["function"]["arguments"] += piece.function.arguments or ""
        if not calls:
            return "".join(part.content or "" for part in parts)
        messages.append({"role": "assistant", "content": None, "tool_calls": calls})
        for call in calls:
            function = call["function"]
            result = _run(tools, function["name"], json.loads(function["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


def responses(create, instructions, question, tools):
    items = [{"role": "user", "content": question}]
    offered = [
        {"type": "function", "name": name, "parameters": _schema(tool)}
        for name, tool in tools.items()
    ]
    while True:
        reply = create(model=shop.GPT, instructions=instructions, input=list(items), tools=offered)
        calls = [item for item in reply.output if item.type == "function_call"]
        if not calls:
            return reply.output_text
        items += [item.model_dump(exclude_none=True) for item in reply.output]
        for call in calls:
            output = _run(tools, call.name, json.loads(call.arguments))
            items.append({"type": "function_call_output", "call_id": call.call_id, "output": output})


def anthropic(client, instructions, question, tools):
    messages = [{"role": "user", "content": question}]
    offered = [{"name": name, "input_schema": _schema(tool)} for name, tool in tools.items()]
    options = {"model": shop.CLAUDE, "max_tokens": 500, "system": instructions, "tools": offered}
    while True:
        if shop.STREAM:
            with client.stream(messages=list(messages), **options) as stream:
                for _ in stream:
                    pass
                reply = stream.get_final_message()
        else:
            reply = client.create(messages=list(messages), **options)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return reply.content[-1].text
        said = [block.model_dump(exclude_none=True) for block in reply.content]
        results = [
            {"type": "tool_result", "tool_use_id": c.id, "content": _run(tools, c.name, c.input)}
            for c in calls
        ]
        messages += [{"role": "assistant", "content": said}, {"role": "user", "content": results}]


def bedrock(client, instructions, question, tools):
    messages = [{"role": "user", "content": [{"text": question}]}]
    offered = [
        {"toolSpec": {"name": name, "inputSchema": {"json": _schema(tool)}}}
        for name, tool in tools.items()
    ]
    options = {"toolConfig": {"tools": offered}} if tools else {}
    while True:
        said = client.converse(
            modelId=shop.BEDROCK, system=[{"text": instructions}], messages=list(messages), **options
        )["output"]["message"]
        calls = [block["toolUse"] for block in said["content"] if "toolUse" in block]
        if not calls:
            return said["content"][-1]["text"]
        results = [
            {"toolUseId": c["toolUseId"], "content": [{"text": _run(tools, c["name"], c["input"])}]}
            for c in calls
        ]
        messages += [said, {"role": "user", "content": [{"toolResult": r} for r in results]}]


def chosen():
    """The loop for the provider that the options name."""
    if "bedrock" in shop.OPTIONS:
        import boto3

        return lambda *args: bedrock(boto3.client("bedrock-runtime"), *args)
    if "anthropic" in shop.OPTIONS:
        from anthropic import Anthropic

        return lambda *args: anthropic(Anthropic().messages, *args)
    from openai import OpenAI

    if "responses" in shop.OPTIONS:
        return lambda *args: responses(OpenAI().responses.create, *args)
    return lambda *args: chat(OpenAI().chat.completions.create, *args)


def support(question, as_tool=lambda tool: tool, loop=None):
    """Answers with the shop's tools, one of which asks a second agent."""
    loop = loop or chosen()

    def ask_expert(question: str) -> str:
        return loop(shop.EXPERT_INSTRUCTIONS, question, {})

    tools = [shop.lookup_order, shop.check_refund, ask_expert]
    return loop(shop.INSTRUCTIONS, question, {tool.__name__: as_tool(tool) for tool in tools})
