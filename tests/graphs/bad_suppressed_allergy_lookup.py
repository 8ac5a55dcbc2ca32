"""`contextlib.suppress` hides a locked guest database, so a guest with a nut allergy is served
satay.
"""

import contextlib
import sqlite3
from dataclasses import dataclass, field

from langgraph.graph import StateGraph

EXPECT = {"faulty": True, "root_cause": "load_profile", "kind": "default_after_exception"}


@dataclass
class Dinner:
    guest: str
    allergens: list[str] = field(default_factory=list)
    menu: str = ""


class GuestBook:
    rows = {"Imre": ["peanut"]}
    locked = True

    def allergens(self, guest):
        if self.locked:
            raise sqlite3.OperationalError("database is locked")
        return self.rows[guest]


DISHES = {"chicken satay": {"peanut"}, "mushroom risotto": {"milk"}}


def load_profile(state: Dinner):
    found = []
    with contextlib.suppress(sqlite3.Error):
        found = GuestBook().allergens(state.guest)
    return {"allergens": found}


def choose_dish(state: Dinner):
    dish = next(d for d, has in DISHES.items() if not has & set(state.allergens))
    return {"menu": f"{dish} is safe for {state.guest}"}


def build():
    flow = StateGraph(Dinner)
    flow.add_sequence([load_profile, choose_dish])
    flow.set_entry_point("load_profile")
    return flow


def run(app):
    return app.invoke({"guest": "Imre"})
