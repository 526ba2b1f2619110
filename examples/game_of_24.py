"""Tree of Thoughts on the Game of 24: the model proposes steps, and code scores them.

python examples/game_of_24.py 4 9 10 13 [--model local]
"""

import argparse
import operator
import re
from fractions import Fraction
from itertools import permutations
from typing import Any

from forethought import create_tree_of_thoughts

RULES = (
    "Make 24 from {numbers}, using each number once, with + - * /. One step combines two of the "
    "numbers that are left, and is written like this: 2 + 8 = 10 (left: 10 3 7). "
    "The answer is one expression."
)
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
NUMBER = r"-?\d+(?:\.\d+)?"
STEP = re.compile(rf"({NUMBER}) *([-+*/]) *({NUMBER}) *= *({NUMBER})")


def after(numbers: list[Fraction], a: Fraction, sign: str, b: Fraction) -> list[Fraction]:
    """The numbers that a step leaves, its result last. Raises if it uses one that is not there."""
    left = list(numbers)
    left.remove(a)
    left.remove(b)
    return [*left, OPERATORS[sign](a, b)]


def can_reach_24(numbers: list[Fraction]) -> bool:
    moves = ((a, sign, b) for a, b in permutations(numbers, 2) for sign in OPERATORS)
    return numbers == [24] or any(
        can_reach_24(after(numbers, a, sign, b)) for a, sign, b in moves if b or sign != "/"
    )


def play(numbers: list[int], model: Any, breadth: int = 2) -> dict[str, Any]:
    def score(thoughts: list[str]) -> int:
        """2 if 24 is in reach, else 1. Raising on a wrong step puts its branch last."""
        left = list(map(Fraction, numbers))
        for thought in thoughts:
            a, sign, b, result = STEP.findall(thought.replace("×", "*").replace("÷", "/"))[0]
            left = after(left, Fraction(a), sign, Fraction(b))
            if left[-1] != Fraction(result):
                raise ValueError(f"{a} {sign} {b} is not {result}")
        return 2 if can_reach_24(left) else 1

    depth = len(numbers) - 1
    graph = create_tree_of_thoughts(model, breadth=breadth, depth=depth, proposals=6, scorer=score)
    request = RULES.format(numbers=" ".join(map(str, numbers)))
    return graph.invoke({"messages": [("user", request)]})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("numbers", type=int, nargs=4)
    parser.add_argument("--model", default="local")
    args = parser.parse_args()
    result = play(args.numbers, args.model)
    print(*result["report"]["details"]["best_path"], result["messages"][-1].text, sep="\n")
