"""A malformed row is set aside, and the report names it and counts only the rows imported."""

from langgraph.graph import StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": False, "root_cause": None, "kind": "default_after_exception"}


class Upload(BaseModel):
    lines: list[str]
    accepted: list[int] = []
    set_aside: list[int] = []
    report: str = ""


def parse_rows(state: Upload):
    accepted, set_aside = [], []
    for number, line in enumerate(state.lines, 1):
        try:
            accepted.append(int(line))
        except ValueError:
            set_aside.append(number)
    return {"accepted": accepted, "set_aside": set_aside}


def summarise(state: Upload):
    text = f"Imported {len(state.accepted)} of {len(state.lines)} meter readings."
    if state.set_aside:
        text += f" Lines {state.set_aside} could not be read; please resend them."
    return {"report": text}


def build():
    workflow = StateGraph(Upload)
    workflow.add_sequence([parse_rows, summarise])
    workflow.set_entry_point("parse_rows")
    return workflow


def run(app):
    return app.invoke({"lines": ["1042", "10x7", "1101"]})
