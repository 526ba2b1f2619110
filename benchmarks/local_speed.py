"""The local model's tokens a second, and the seconds to an answer, cold and warm.

    python -m benchmarks.local_speed [--model local:@q4_0] [--patterns react,rewoo]

FORETHOUGHT_THREADS sets the threads. Fetching and converting the model are not timed.
"""

import argparse
import time
from pathlib import Path

from forethought import PATTERNS, calculator, create_search_docs
from forethought.local import open_local

NOTES = Path(__file__).parent.parent / "examples" / "notes"
QUESTIONS = {
    "cold": "How many passengers does the Marigold carry?",
    "warm": "How many passengers does the Kestrel carry?",
}
WRITTEN_TOKENS = 48


def tokens_a_second(source: str) -> tuple[float, float]:
    """Read, with nothing cached, and written."""
    model = open_local(source)
    model.invoke("Hello.", max_tokens=1)  # brings the weights into memory
    notes = (NOTES / "ferries.md").read_text(encoding="utf-8")
    times, read = [time.perf_counter()], 0
    prompt = f"{notes * 3}\nTell a long story about these ferries."
    for chunk in model.stream(prompt, max_tokens=WRITTEN_TOKENS, stream_usage=True):
        times += [time.perf_counter()] if chunk.text else []
        if usage := chunk.usage_metadata:
            read = usage["input_tokens"] - usage["input_token_details"].get("cache_read", 0)
    return read / (times[1] - times[0]), (len(times) - 2) / (times[-1] - times[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="local")
    parser.add_argument("--patterns", default="react,rewoo")
    args = parser.parse_args()
    read, written = tokens_a_second(args.model.partition(":")[2])
    print(f"Tokens a second: {read:.1f} read, {written:.1f} written", flush=True)
    for pattern in filter(None, args.patterns.split(",")):
        graph = PATTERNS[pattern](args.model, [create_search_docs(NOTES), calculator])
        seconds = []
        for label, question in QUESTIONS.items():
            started = time.perf_counter()
            result = graph.invoke({"messages": [("user", question)]})
            seconds.append(time.perf_counter() - started)
            usage = result["report"]["usage"]
            print(
                f"{pattern}, {label}: {seconds[-1]:.0f} s, {usage['model_calls']} calls, "
                f"{usage['cached_tokens']} of {usage['input_tokens']} input tokens cached: "
                f"{result['messages'][-1].text!r}",
                flush=True,
            )
        print(f"{pattern}: warm takes {seconds[1] / seconds[0]:.2f} of cold")


if __name__ == "__main__":
    main()
