"""The graph's job is to find dead links, so a 410 and a refused connection are its findings."""

import operator
from typing import Annotated, TypedDict

import httpx
from langgraph.graph import START, StateGraph
from langgraph.types import Send

EXPECT = {"faulty": False, "root_cause": None, "kind": "nested_tool_failure"}


class Crawl(TypedDict, total=False):
    links: list[str]
    checked: Annotated[list[tuple[str, bool]], operator.add]
    to_remove: list[str]


def web(request):
    if request.url.host == "old-blog.test":
        raise httpx.ConnectError("connection refused", request=request)
    return httpx.Response(410 if request.url.path == "/promo" else 200)


def probe(task: dict):
    with httpx.Client(transport=httpx.MockTransport(web)) as client:
        try:
            alive = client.head(task["url"]).is_success
        except httpx.TransportError:
            alive = False
    return {"checked": [(task["url"], alive)]}


def collate(state: Crawl):
    return {"to_remove": sorted(url for url, alive in state["checked"] if not alive)}


def build():
    flow = StateGraph(Crawl)
    flow.add_sequence([probe, collate])
    flow.add_conditional_edges(START, lambda s: [Send("probe", {"url": u}) for u in s["links"]])
    return flow


def run(app):
    return app.invoke(
        {"links": ["https://shop.test/", "https://shop.test/promo", "https://old-blog.test/"]}
    )
