"""A marker runs a pupil's function, and the exception's text is the very result wanted: it is
reported as the reason for the mark.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "exception_text_as_data"}


class State(TypedDict, total=False):
    pupil: str
    passed: bool
    observed: str
    feedback: str


def submitted_mean(values):
    return sum(values) / len(values)


def mark(state: State):
    try:
        result = submitted_mean([])
    except Exception as exc:
        return {"passed": False, "observed": str(exc)}
    return {"passed": result == 0, "observed": str(result)}


def comment(state: State):
    if state["passed"]:
        return {"feedback": "Full marks."}
    return {
        "feedback": f"{state['pupil']}, an empty list gives '{state['observed']}'. Handle that case."
    }


def build():
    graph = StateGraph(State)
    graph.add_sequence([mark, comment])
    graph.add_edge(START, "mark")
    return graph


def run(app):
    return app.invoke({"pupil": "Noor"})
