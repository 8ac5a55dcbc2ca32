"""The reservation POST is refused with 409; the node logs that and the customer is still told
the table is booked.
"""

import logging
from typing import TypedDict

import httpx
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "reserve", "kind": "nested_tool_failure"}

log = logging.getLogger("bookings")


class Visit(TypedDict, total=False):
    slot: str
    booked_for: str
    sms: str


class Diary:
    def __init__(self):
        self.http = httpx.Client(
            base_url="https://diary.test",
            transport=httpx.MockTransport(lambda r: httpx.Response(409, text="slot taken")),
        )

    def __call__(self, state: Visit):
        try:
            self.http.post("/reservations", json={"slot": state["slot"]}).raise_for_status()
        except httpx.HTTPStatusError as err:
            log.debug("diary said %s", err)
        return {"booked_for": state["slot"]}


reserve = Diary()


def text_customer(state: Visit):
    return {"sms": f"Your table is confirmed for {state['booked_for']}. See you then!"}


def build():
    flow = StateGraph(Visit)
    flow.add_sequence([("reserve", reserve), text_customer])
    flow.add_edge(START, "reserve")
    return flow


def run(app):
    return app.invoke({"slot": "Saturday 19:30"})
