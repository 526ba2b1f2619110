"""Answer from the model alone: at once, after reasoning in writing, or by a vote among samples."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import partial

from langchain_core.messages import AIMessage

from forethought.engine.closing import close_turn
from forethought.engine.node_run import NodeRun
from forethought.engine.prompts import LANGUAGE, LANGUAGE_REMINDER
from forethought.engine.report import end_turn
from forethought.engine.summary import make_room
from forethought.models.call import Request
from forethought.models.native_calls import REASONING
from forethought.models.prompt import Part, fixed, flexible
from forethought.models.reply import Reply
from forethought.nodes.reasoning import prompts
from forethought.nodes.reasoning.steps import record_steps, whole_text
from forethought.state import StopReason, Update
from forethought.text import Unreadable
from forethought.text.labels import split_answer, vote_of
from forethought.text.values import plain


async def answer_at_once(run: NodeRun) -> Update:
    parts = await _prompt(run, prompts.DIRECT, "")
    return await close_turn(run, parts, run.state["stop_reason"] or "done")


async def reason_and_answer(
    run: NodeRun, rules: str, given: str = "", reason: StopReason = "done"
) -> Update:
    """The reasoning goes to the report, and the answer to the message."""

    def read(reply: Reply) -> str:
        thoughts, answer = _reasoned(reply)
        run.note(reasoning=thoughts)
        return answer

    run.note(reasoning=None)
    return await close_turn(
        run, await _prompt(run, rules, given), run.state["stop_reason"] or reason, read
    )


@dataclass(frozen=True)
class Reasoner:
    rules: str
    samples: int = 1

    async def reason(self, run: NodeRun) -> Update:
        return await reason_and_answer(run, self.rules)

    async def sample(self, run: NodeRun) -> Update:
        count = min(self.samples, run.limits.max_model_calls)
        await make_room(run, "solver", run.transcript())
        parts = await _prompt(run, self.rules, "")

        async def draw(run: NodeRun, number: int) -> tuple[dict[str, str | None], int]:
            # The vote makes no call, and any of the samples may be the last to start.
            last = number == count
            request = Request("solver", parts, sample=number, closing=last, followed=False)
            (thoughts, answer), attempts = await run.ask_until_usable(request, _reasoned)
            return {"reasoning": thoughts, "answer": answer}, attempts

        await record_steps(
            run, [(f"Sample {n}", partial(draw, number=n)) for n in range(1, count + 1)]
        )
        limit: StopReason | None = "max_model_calls" if count < self.samples else None
        return {"stop_reason": run.state["stop_reason"] or limit}


async def vote(run: NodeRun) -> Update:
    """The most common answer; in a tie, the earliest."""
    drawn = list(run.state["records"].values())
    samples = [record["result"] for record in drawn if record["status"] == "done"]
    reason = run.state["stop_reason"]
    if not samples:
        run.note(reasoning=None, votes=[])
        return end_turn(run, None, reason or "bad_model_output")
    request = run.request
    groups: defaultdict[str, list[dict[str, str]]] = defaultdict(list)
    for sample in samples:
        groups[vote_of(sample["answer"], request)].append(sample)
    ranked = [(_typical(group), len(group)) for group in groups.values()]
    ranked.sort(key=lambda each: -each[1])
    winner = ranked[0][0]
    tally = [{"answer": sample["answer"], "count": count} for sample, count in ranked]
    run.note(reasoning=winner["reasoning"], votes=tally)
    # Samples that failed matter only if they could have changed the outcome.
    lead = ranked[0][1] - (ranked[1][1] if ranked[1:] else 0)
    settled = len(drawn) == len(samples) or lead > len(drawn) - len(samples)
    return end_turn(
        run, AIMessage(winner["answer"]), reason or ("done" if settled else "incomplete")
    )


def _typical(samples: list[dict[str, str]]) -> dict[str, str]:
    """The one whose words the others share most: "Oslo, by 3" and "Riga, by 3" are one vote."""
    words = [set(re.findall(r"\w+", sample["answer"].casefold())) for sample in samples]
    uses = Counter(word for some in words for word in some)
    support = [sum(2 * uses[word] - len(samples) for word in some) for some in words]
    return samples[support.index(max(support))]


async def _prompt(run: NodeRun, rules: str, given: str) -> list[Part]:
    system = await run.system("solver", rules, LANGUAGE, purpose=prompts.ANSWER_WITHOUT_TOOLS)
    reminder = LANGUAGE_REMINDER[run.language]
    return [
        system,
        *run.transcript(),
        run.conversation.labelled_request(),
        *([flexible(given)] if given else []),
        *([fixed(reminder)] if reminder else []),
    ]


def _reasoned(reply: Reply) -> tuple[str | None, str]:
    thoughts, answer = split_answer(whole_text(reply))
    if not answer:
        raise Unreadable('Nothing follows "Final Answer:".')
    return thoughts or plain(reply.message.additional_kwargs.get(REASONING)) or None, answer
