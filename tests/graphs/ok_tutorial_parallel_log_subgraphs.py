"""Two subgraphs with their own state and output schemas analyse the same logs in parallel, one
for failures and one for topics.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "tutorial"}


class State(TypedDict, total=False):
    logs: list[dict]
    failure_report: str
    topic_report: str


class FailureOutput(TypedDict):
    failure_report: str


class FailureState(FailureOutput):
    logs: list[dict]
    failures: list[dict]


class TopicOutput(TypedDict):
    topic_report: str


class TopicState(TopicOutput):
    logs: list[dict]


def clean(state: State):
    return {"logs": [log for log in state["logs"] if log["topic"] != "test"]}


def find_failures(state: FailureState):
    return {"failures": [log for log in state["logs"] if log["grade"] < 3]}


def describe_failures(state: FailureState):
    return {"failure_report": "Low grades on: " + ", ".join(f["topic"] for f in state["failures"])}


def list_topics(state: TopicState):
    return {"topic_report": "Asked about: " + ", ".join(log["topic"] for log in state["logs"])}


def build():
    graph = StateGraph(State)
    graph.add_node("clean", clean)
    graph.add_edge(START, "clean")
    failures = StateGraph(FailureState, output_schema=FailureOutput)
    failures.add_sequence([find_failures, describe_failures]).add_edge(START, "find_failures")
    topics = StateGraph(TopicState, output_schema=TopicOutput)
    topics.add_node(list_topics).add_edge(START, "list_topics")
    graph.add_node("failure_analysis", failures.compile())
    graph.add_node("topic_analysis", topics.compile())
    graph.add_edge("clean", "failure_analysis")
    graph.add_edge("clean", "topic_analysis")
    return graph


def run(app):
    return app.invoke(
        {
            "logs": [
                {"topic": "refunds", "grade": 2},
                {"topic": "test", "grade": 5},
                {"topic": "delivery", "grade": 5},
            ]
        }
    )
