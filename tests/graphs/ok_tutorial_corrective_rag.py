"""The grader rejects every retrieved document, so the question is rewritten and a web search
supplies the answer.
"""

from typing import TypedDict

from langchain_core.documents import Document
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.output_parsers import JsonOutputParser
from langchain_core.tools import tool
from langgraph.graph import END, START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "tutorial"}


class State(TypedDict, total=False):
    question: str
    documents: list[Document]
    web_search: str
    generation: str


grader = GenericFakeChatModel(messages=iter(['{"score": "no"}', '{"score": "no"}']))
model = GenericFakeChatModel(
    messages=iter(
        ["boiling point of water on Mont Blanc", "Water boils at about 85 °C on Mont Blanc."]
    )
)


@tool
def search_web(query: str) -> str:
    """Search the web."""
    return "At the summit of Mont Blanc water boils at about 85 °C."


def retrieve(state: State):
    return {
        "documents": [Document("Tea grows on hillsides."), Document("Kettles collect scale.")],
        "question": state["question"],
    }


def grade_documents(state: State):
    chain = grader | JsonOutputParser()
    kept = [
        d
        for d in state["documents"]
        if chain.invoke(f"{state['question']}\n{d.page_content}")["score"] == "yes"
    ]
    return {"documents": kept, "web_search": "Yes" if len(kept) < len(state["documents"]) else "No"}


def transform_query(state: State):
    return {"question": model.invoke(f"Rewrite for search: {state['question']}").text}


def search(state: State):
    return {"documents": [*state["documents"], Document(search_web.invoke(state["question"]))]}


def generate(state: State):
    context = "\n".join(d.page_content for d in state["documents"])
    return {"generation": model.invoke(f"{context}\n{state['question']}").text}


def build():
    graph = StateGraph(State)
    graph.add_sequence([retrieve, grade_documents])
    graph.add_edge(START, "retrieve")
    graph.add_node(transform_query)
    graph.add_node(search)
    graph.add_node(generate)
    graph.add_conditional_edges(
        "grade_documents", lambda s: s["web_search"], {"Yes": "transform_query", "No": "generate"}
    )
    graph.add_edge("transform_query", "search")
    graph.add_edge("search", "generate")
    graph.add_edge("generate", END)
    return graph


def run(app):
    return app.invoke({"question": "How hot is boiling water up Mont Blanc?"})
