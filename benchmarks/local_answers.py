"""How many questions over examples/notes each pattern gets right on a real model.

    python benchmarks/local_answers.py [--model local] [--patterns react,rewoo] [--set check]

The questions are model-written, and the facts are invented. Prompts were tuned on `tune` alone.
"""

import argparse
import json
import re
import time
from pathlib import Path

from forethought import PATTERNS, calculator, create_search_docs
from forethought.text.language import is_chinese

NOTES = Path(__file__).parent.parent / "examples" / "notes"
NUMBER = re.compile(r"\d+(?:\.\d*[1-9])?")
QUESTIONS = {
    "tune": [
        ("How many more passengers does the Marigold carry than the Kestrel?", "125"),
        ("Who is the captain of the ferry that sails to Gull Island?", "Tomas Wren"),
        ("What do 3 adult tickets and 2 child tickets cost together?", "54"),
        ("青岚茶园比白鹭茶园每年多产多少公斤茶？", "320"),
        ("陆知远负责的茶园两年产多少公斤茶？", "1080"),
        ("How many minutes do 4 crossings to Gull Island take?", "180"),
    ],
    "check": [
        ("How many passengers do the Kestrel and the Halcyon carry together?", "343"),
        ("How many passengers does the ferry that sails to Port Ansel carry?", "340"),
        ("What do 17 adult tickets cost?", "238"),
        ("How much longer is the crossing to Port Ansel than the one to Thistle Bay?", "55"),
        ("How many passengers can Priya Anand's ferry carry in 6 trips?", "768"),
        ("Who is the captain of the ferry that sails to Thistle Bay?", "Priya Anand"),
        ("云杉茶园和白鹭茶园每年一共产茶多少公斤？", "1815"),
        ("买 12 盒雾芽绿茶要多少钱？", "816"),
        ("沈若溪负责的茶园三年能产多少公斤茶？", "2580"),
        ("松烟红茶每盒比雾芽绿茶贵多少元？", "27"),
    ],
}


def is_right(question: str, answer: str, expected: str) -> bool:
    """The answer's last number that the question does not give, in the question's language."""
    given = NUMBER.findall(question)
    numbers = [n for n in NUMBER.findall(answer.replace(",", "")) if n not in given]
    found = numbers[-1:] == [expected] if expected.isdigit() else expected in answer
    has_words = re.search(r"[^\W\d]", answer)
    return found and (not has_words or is_chinese(answer) == is_chinese(question))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="local")
    parser.add_argument("--patterns", default=",".join(PATTERNS))
    parser.add_argument("--set", choices=QUESTIONS, default="check")
    parser.add_argument("--reports", type=Path, help="append each run's report to this file")
    args = parser.parse_args()
    tools = [create_search_docs(NOTES), calculator]
    for pattern in args.patterns.split(","):
        graph = PATTERNS[pattern](args.model, tools)
        marks: dict[bool, list[bool]] = {False: [], True: []}
        started = time.monotonic()
        for question, expected in QUESTIONS[args.set]:
            result = graph.invoke({"messages": [("user", question)]})
            answer, report = result["messages"][-1].text, result["report"]
            right = is_right(question, answer, expected)
            marks[is_chinese(question)].append(right)
            print(
                f"  {'right' if right else 'WRONG'} {report['stop_reason']} {answer!r}", flush=True
            )
            if args.reports:
                with args.reports.open("a", encoding="utf-8") as file:
                    row = {"question": question, "answer": answer, "right": right, "report": report}
                    print(json.dumps(row, ensure_ascii=False), file=file)
        english, chinese = marks[False], marks[True]
        seconds = (time.monotonic() - started) / len(english + chinese)
        print(
            f"{pattern}: English {sum(english)}/{len(english)}, "
            f"Chinese {sum(chinese)}/{len(chinese)}, {seconds:.0f} s a question",
            flush=True,
        )


if __name__ == "__main__":
    main()
