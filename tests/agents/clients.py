"""The marina's agent, written with each client and framework: `clients.py NAME [stream]`."""

import asyncio
import json
import sys

from marina import ASK, INSTRUCTIONS, SCHEMA, TOOLS, URL, converse, request, take

STREAM = "stream" in sys.argv
CHAT = f"{URL}/v1/chat/completions"


def run(name, arguments):
    return TOOLS[name](**(json.loads(arguments) if isinstance(arguments, str) else arguments))


def chat_with(client):
    def send(body):
        if not STREAM:
            return client.chat.completions.with_raw_response.create(**body).parse().to_dict()
        with client.chat.completions.stream(
            **{**body, "tools": []}, stream_options={"include_usage": True}
        ) as stream:
            return stream.get_final_completion().to_dict()

    return converse(send=send)


def openai_chat():
    import openai

    return chat_with(openai.OpenAI())


def azure():
    import openai

    return chat_with(openai.AzureOpenAI(base_url=f"{URL}/openai", api_key="k", api_version="1"))


def openai_responses():
    """The server keeps the history."""
    import openai

    client, given, previous = openai.OpenAI(), ASK, openai.omit
    tools = [{"type": "function", "name": name, "parameters": SCHEMA} for name in TOOLS]
    while True:
        got = client.responses.create(
            model="small", input=given, tools=tools, previous_response_id=previous, stream=STREAM
        )
        reply = list(got)[-1].response if STREAM else got
        if reply.output_text:
            return reply.output_text
        [call], previous = reply.output, reply.id
        output = json.dumps(run(call.name, call.arguments))
        given = [{"type": "function_call_output", "call_id": call.call_id, "output": output}]


async def anthropic_messages():
    import anthropic

    client, messages = (
        anthropic.AsyncAnthropic(base_url=URL, api_key="k"),
        [{"role": "user", "content": ASK}],
    )
    tools = [{"name": name, "input_schema": SCHEMA} for name in TOOLS]
    body = {"model": "small", "max_tokens": 99, "system": INSTRUCTIONS, "tools": tools}
    while True:
        if STREAM:
            async with client.messages.stream(**body, messages=messages) as stream:
                [block] = (await stream.get_final_message()).content
        else:
            [block] = (await client.messages.create(**body, messages=messages)).content
        if block.type == "text":
            return block.text
        result = {
            "type": "tool_result",
            "tool_use_id": block.id,
            "content": json.dumps(run(block.name, block.input)),
        }
        messages += [
            {"role": "assistant", "content": [block]},
            {"role": "user", "content": [result]},
        ]


async def gemini():
    """Its async client uses aiohttp."""
    from google import genai

    config = {"system_instruction": INSTRUCTIONS, "tools": list(TOOLS.values())}
    async with genai.Client(api_key="k", http_options={"base_url": URL}).aio as client:
        body = {"model": "small", "contents": ASK, "config": config}
        if not STREAM:
            return (await client.models.generate_content(**body)).text
        chunks = await client.models.generate_content_stream(**body)
        return "".join([part.text or "" async for chunk in chunks for part in chunk.parts])


def bedrock():
    """botocore uses urllib3."""
    import boto3

    keys = {"aws_access_key_id": "a", "aws_secret_access_key": "b", "region_name": "eu-west-1"}
    client = boto3.client("bedrock-runtime", endpoint_url=URL, **keys)
    messages = [{"role": "user", "content": [{"text": ASK}]}]
    tools = [{"toolSpec": {"name": name, "inputSchema": {"json": SCHEMA}}} for name in TOOLS]
    body = {
        "modelId": "maker.small:0",
        "system": [{"text": INSTRUCTIONS}],
        "toolConfig": {"tools": tools},
    }
    while True:
        if STREAM:
            block = joined(client.converse_stream(**body, messages=messages)["stream"])
        else:
            [block] = client.converse(**body, messages=messages)["output"]["message"]["content"]
        if not (call := block.get("toolUse")):
            return block["text"]
        result = {
            "toolUseId": call["toolUseId"],
            "content": [{"json": run(call["name"], call["input"])}],
        }
        messages.append({"role": "assistant", "content": [block]})
        messages.append({"role": "user", "content": [{"toolResult": result}]})


def joined(events):
    call, text = None, ""
    for event in events:
        call = call or event.get("contentBlockStart", {}).get("start", {}).get("toolUse")
        delta = event.get("contentBlockDelta", {}).get("delta", {})
        text += delta.get("text") or delta.get("toolUse", {}).get("input", "")
    return {"toolUse": {**call, "input": json.loads(text)}} if call else {"text": text}


def plain_httpx():
    return converse()


def plain_requests():
    import requests

    return converse(send=lambda body: requests.post(CHAT, json=body).json())


def plain_urllib3():
    import urllib3

    return converse(send=lambda body: urllib3.request("POST", CHAT, json=body).json())


async def plain_aiohttp():
    import aiohttp

    messages, answer = [{"role": "user", "content": ASK}], None
    async with aiohttp.ClientSession() as session:
        while not answer:
            async with session.post(CHAT, json=request(messages, TOOLS)) as response:
                answer = take(await response.json(), messages, TOOLS)
    return answer


def agents_sdk():
    import agents

    agents.set_tracing_disabled(True)
    agent = agents.Agent("harbour", tools=[agents.function_tool(tool) for tool in TOOLS.values()])
    return agents.Runner.run_sync(agent, ASK).final_output


def pydantic_ai():
    from pydantic_ai import Agent

    return (
        Agent("openai-chat:small", name="harbour", tools=list(TOOLS.values())).run_sync(ASK).output
    )


def smolagents():
    """It sends calls and results back as text."""
    import smolagents

    tools, model = (
        [smolagents.tool(tool) for tool in TOOLS.values()],
        smolagents.OpenAIModel("small"),
    )
    return smolagents.ToolCallingAgent(tools, model, name="harbour", verbosity_level=-1).run(ASK)


def langchain():
    from langchain.agents import create_agent

    agent = create_agent("openai:small", list(TOOLS.values()), name="harbour")
    return agent.invoke({"messages": [("user", ASK)]})["messages"][-1].text


answer = globals()[sys.argv[1]]()
print(asyncio.run(answer) if asyncio.iscoroutine(answer) else answer)
