"""Every geocoding attempt fails, the loop falls through with (0, 0), and the delivery is priced
from that point.
"""

from langchain_core.tools import tool
from langgraph.graph import END, START, StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": True, "root_cause": "locate", "kind": "default_after_exception"}


class Delivery(BaseModel):
    address: str
    point: tuple[float, float] | None = None
    fee: float | None = None


@tool
def geocode(address: str) -> tuple[float, float]:
    """Turn an address into latitude and longitude."""
    raise RuntimeError("daily quota used up")


def locate(state: Delivery):
    point = (0.0, 0.0)
    for _ in range(3):
        try:
            point = geocode.invoke(state.address)
            break
        except RuntimeError:
            continue
    return {"point": point}


def price(state: Delivery):
    lat, lon = state.point
    return {"fee": round(3 + 40 * (abs(lat - 53.35) + abs(lon + 6.26)), 2)}


def build():
    flow = StateGraph(Delivery)
    flow.add_node("locate", locate)
    flow.add_node("price", price)
    flow.add_edge(START, "locate")
    flow.add_edge("locate", "price")
    flow.add_edge("price", END)
    return flow


def run(app):
    return app.invoke({"address": "4 Capel Street, Dublin"})
