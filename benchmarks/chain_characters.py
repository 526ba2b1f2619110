"""Characters to and from the model as a chain of dependent calls grows, and for one call alone.

    python -m benchmarks.chain_characters [--plot docs/plots/chain-characters.svg]

The model is scripted, so this says what a right answer costs, and nothing about accuracy.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.characters import Bench, Contender, Cost, Step, Task, print_table
from benchmarks.stand_ins import Call, ToolDescription
from tests.endpoint import Endpoint

LENGTHS = range(2, 21)
LENGTHS_PRINTED = (2, 3, 5, 10, 15, 20)
TOOL_COUNTS = (1, 3, 5, 10, 30)
PEER, PRICED = "create_agent", "Cheaper, with caching"


def reader(number: int) -> ToolDescription:
    page = {"type": "string", "description": "The id of the page to read."}
    language = {"type": "string", "enum": ["en", "no"], "description": "The language of the text."}
    result = {"text": {"type": "string"}, "next": {"type": "string", "description": "A page's id."}}
    return ToolDescription(
        f"read_logbook_{number}",
        f"Read one page of the logbook of ship {number}.",
        {
            "type": "object",
            "properties": {"page": page, "language": language},
            "required": ["page"],
        },
        {"type": "object", "properties": result, "required": list(result)},
    )


def chain(length: int) -> Task:
    steps = [
        Step(reader(0).name, {"page": f"{{{{E{n}.next}}}}" if n else "0"}, {"page": str(n)}, n)
        for n in range(length)
    ]
    return Task(f"Sum up the first {length} pages of the logbook of ship 0.", steps)


def contenders(endpoint: Endpoint, tools: int, result_chars: int) -> dict[str, Contender]:
    def page(call: Call) -> dict[str, Any]:
        return {"text": "x" * result_chars, "next": str(int(call[1]["page"]) + 1)}

    bench = Bench(endpoint, [reader(number) for number in range(tools)], page)
    return {PEER: bench.peer(), "ReWOO": bench.rewoo(), "saved plan": bench.rewoo(saved=True)}


def priced(peer: Cost, *ours: Cost) -> str:
    return " and ".join(f"{peer.priced / each.priced:.2f}×" for each in ours)


def report_chains(endpoint: Endpoint, result_chars: int) -> dict[str, list[int]]:
    # Each length has new contenders, or its cache would hold the same pages from a shorter chain.
    costs = [
        {name: run(chain(length)) for name, run in contenders(endpoint, 1, result_chars).items()}
        for length in LENGTHS
    ]
    sizes = {name: [each[name].characters for each in costs] for name in costs[0]}
    rows = []
    for length in LENGTHS_PRINTED:
        peer, *ours = (own[LENGTHS.index(length)] for own in sizes.values())
        cells = [f"{peer:,}", *(f"{n:,} ({peer / n:.1f}×)" for n in ours)]
        rows.append([str(length), *cells, priced(*costs[LENGTHS.index(length)].values())])
    growth = [f"{own[1] - own[0]:,} and {own[-1] - own[-2]:,}" for own in sizes.values()]
    print_table(["Steps", *sizes, PRICED], [*rows, ["the 3rd and the 20th add", *growth, ""]])
    return sizes


def report_one_call(endpoint: Endpoint, result_chars: int) -> None:
    rows = []
    for tools in TOOL_COUNTS:
        runs = contenders(endpoint, tools, result_chars)
        peer, ours = runs[PEER](chain(1)), runs["ReWOO"](chain(1))
        cells = [f"{cost.characters:,} in {len(cost.requests)} calls" for cost in (peer, ours)]
        cells.append(f"{peer.characters / ours.characters:.2f}×")
        again = replace(chain(1), request="What does the logbook of ship 0 begin with?")
        rows.append([str(tools), *cells, priced(runs[PEER](again), runs["ReWOO"](again))])
    print_table(["One call, tools offered", PEER, "ReWOO", "Fewer", PRICED], rows)


def plot(sizes: dict[str, list[int]], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    # Text stays text, and ids repeat from run to run: the file is small, and so are its changes.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "forethought"})
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    for (name, own), style in zip(sizes.items(), ("-", "-", "--"), strict=True):
        axes.plot(LENGTHS, [size / 1000 for size in own], style, label=name)
    axes.set(xlabel="dependent steps", ylabel="thousand characters, in and out")
    axes.set(xticks=LENGTHS[::2], ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, help="an .svg or .png file; needs the bench extra")
    parser.add_argument("--result-chars", type=int, default=500, help="the size of a result's text")
    args = parser.parse_args()
    with Endpoint() as endpoint:
        sizes = report_chains(endpoint, args.result_chars)
        report_one_call(endpoint, args.result_chars)
    if args.plot:
        plot(sizes, args.plot)


if __name__ == "__main__":
    main()
