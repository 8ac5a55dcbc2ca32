"""Sixty customers ask where their order is. The argument is how many seconds a look-up may take.

The order service needs from one to four seconds, which are only counted, not waited for.
"""

import sys
from typing import Any, TypedDict

from langgraph.graph import START, StateGraph

TIMEOUT = int(sys.argv[1])


class Ticket(TypedDict, total=False):
    number: int
    order: dict[str, Any]
    reply: str


def look_up_order(ticket: Ticket) -> Ticket:
    seconds_needed = 1 + ticket["number"] % 4
    if seconds_needed > TIMEOUT:
        return {"order": {"error": f"the order service did not answer within {TIMEOUT} s"}}
    return {"order": {"stage": "shipped"}}


def write_reply(ticket: Ticket) -> Ticket:
    return {"reply": f"Your order has been {ticket['order'].get('stage', 'received')}."}


graph = StateGraph(Ticket)
graph.add_sequence([look_up_order, write_reply])
graph.add_edge(START, "look_up_order")
app = graph.compile(name="order_desk")

if __name__ == "__main__":
    for number in range(60):
        app.invoke({"number": number})
