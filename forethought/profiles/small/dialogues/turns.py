"""The turns that examples are made of."""

from __future__ import annotations

Dialogue = dict[str, list[tuple[str, str]]]
"""By language, what the user says and what the model replies."""


def search(thought: str, query: str) -> str:
    return f'Thought: {thought}\nAction: lookup\nAction Input: {{"query": "{query}"}}'


def calculate(thought: str, expression: str) -> str:
    return f'Thought: {thought}\nAction: calculator\nAction Input: {{"expression": "{expression}"}}'


def finish(thought: str, answer: str) -> str:
    return f"Thought: {thought}\nFinal Answer: {answer}"


def passages(*texts: str) -> str:
    return "[" + ", ".join(f'{{"text": "{text}"}}' for text in texts) + "]"


def found(*texts: str) -> str:
    return f"Observation: {passages(*texts)}"
