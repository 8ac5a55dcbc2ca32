"""The key that the parser leaves out is NotRequired, and the reader handles a house with no
flat number.
"""

import asyncio
from dataclasses import dataclass
from typing import NotRequired, TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "promised_key_missing"}


class Parsed(TypedDict):
    street: str
    town: str
    flat: NotRequired[str]


@dataclass
class Letter:
    raw: str
    street: str | None = None
    town: str | None = None
    flat: str | None = None
    envelope: str | None = None


class Splitter:
    async def __call__(self, letter: Letter) -> Parsed:
        *flat, street, town = letter.raw.split(", ")
        out: Parsed = {"street": street, "town": town}
        if flat:
            out["flat"] = flat[0]
        return out


def address(letter: Letter):
    return {"envelope": " / ".join(filter(None, [letter.flat, letter.street, letter.town]))}


def build():
    return (
        StateGraph(Letter).add_sequence([("split", Splitter()), address]).add_edge(START, "split")
    )


def run(app):
    return asyncio.run(app.ainvoke({"raw": "7 Mill Lane, Ely"}))
