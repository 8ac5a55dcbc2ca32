"""A catch-all decorator turns a changed timesheet column into zero overtime, and the payslip is
short.
"""

import functools

from langgraph.graph import StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": True, "root_cause": "collect_hours", "kind": "default_after_exception"}


def never_fail(default):
    def decorate(fn):
        @functools.wraps(fn)
        def inner(*args, **kwargs):
            try:
                return fn(*args, **kwargs)
            except Exception:
                return default

        return inner

    return decorate


class Payroll(BaseModel):
    sheet: list[dict]
    overtime: float | None = None
    payslip: str | None = None


@never_fail(0.0)
def overtime_of(sheet):
    return sum(day["extra"] for day in sheet)


def collect_hours(state: Payroll):
    return {"overtime": overtime_of(state.sheet)}


def issue_payslip(state: Payroll):
    return {"payslip": f"Gross pay {2400 + state.overtime * 31:.2f}"}


def build():
    flow = StateGraph(Payroll)
    flow.add_sequence([collect_hours, issue_payslip])
    flow.set_entry_point("collect_hours")
    return flow


def run(app):
    return app.invoke({"sheet": [{"extra_hours": 3}, {"extra_hours": 4.5}]})
