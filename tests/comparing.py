"""A scripted provider that can add, for the tests of `compare`."""

import json
import re

from tests.endpoint import Say, text_of
from tests.helpers import plan, step
from tests.mishaps import role_of

QUESTION = re.compile(r"What is (\d+) plus (\d+)\?")


def sums(count):
    return [(f"What is {number} plus 100?", number + 100) for number in range(1, count + 1)]


def asked(body):
    return int(QUESTION.findall(text_of(body))[-1][0])


def adder(body):
    """Uses the calculator once, in whichever role it is asked, and answers rightly."""
    expression = f"{asked(body)} + 100"
    if role_of(body) == "planner":
        return Say(json.dumps(plan(step(1, "calculator", expression=expression))))
    if body.get("tools") and body["messages"][-1]["role"] != "tool":
        return Say(calls=[("calculator", {"expression": expression})])
    return Say(f"{expression} = {asked(body) + 100}.")
