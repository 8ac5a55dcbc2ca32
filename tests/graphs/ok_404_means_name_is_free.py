"""A 404 is how the directory says a handle is free, so registering it is right."""

from dataclasses import dataclass

import httpx
from langgraph.graph import StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "nested_tool_failure"}


@dataclass
class Signup:
    handle: str
    taken: bool | None = None
    result: str = ""


def directory(request):
    if request.method == "GET":
        return httpx.Response(404, json={"detail": "no such user"})
    return httpx.Response(201, json={"id": 7781})


http = httpx.Client(transport=httpx.MockTransport(directory), base_url="https://people.test")


def check_handle(state: Signup):
    try:
        http.get(f"/users/{state.handle}").raise_for_status()
    except httpx.HTTPStatusError as err:
        if err.response.status_code != 404:
            raise
        return {"taken": False}
    return {"taken": True}


def register(state: Signup):
    if state.taken:
        return {"result": "Pick another handle."}
    made = http.post("/users", json={"handle": state.handle}).raise_for_status().json()
    return {"result": f"Welcome, {state.handle}. You are member {made['id']}."}


def build():
    workflow = StateGraph(Signup)
    workflow.add_sequence([check_handle, register])
    workflow.set_entry_point("check_handle")
    return workflow


def run(app):
    return app.invoke({"handle": "wrenna"})
