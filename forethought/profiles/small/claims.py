"""Grammars that hold a small model's answer to what was really done."""

import re

from forethought.profiles.default import FALSE_CLAIM, Situation
from forethought.profiles.small import programs
from forethought.profiles.small.copying import FIGURE
from forethought.profiles.small.findings import findings
from forethought.profiles.small.grammars import literal

_ANY = r"answer ::= [^\x00]+"
# Of a change, it would speak in the language of the tools.
_IN_CHINESE = r"answer ::= [\u4e00-\u9fff] [^\x00]*"
# Told that nothing was changed, the model still opens with "I sent it" or "已发送".
_NO_CLAIM = r"""answer ::= opening [^\x00]*
opening ::= [^I我已 \n] | "I" ([a-zA-Z] | "'m") | "I " english | "我" chinese
english ::= "did" ("n't" | " not") | "could" | "can" | "found" | "am " | "need" | "think"
chinese ::= [没无不找查们是可很]"""
_DENIAL = {
    "en": r'answer ::= "I " ("did" | "could") " not " [^\x00]+',
    "zh": r'answer ::= "没有" [^\x00]+',
}
_DENIES = re.compile(r"I (?:did|could|can) ?not|没有")
_DOTTED = re.compile(r"\.?[0-9]+(?:\.[0-9]+)*")
_LONGEST_FIGURE = 15
_MOST_FIGURES = 200


def is_unchanged(run: Situation) -> bool:
    """Whether a tool could have changed something in this turn, and none has."""
    return bool(_changing(run)) and not programs.tools_that_changed(run)


def answer_rule(run: Situation) -> str:
    """The rule `answer`, which claims no change if none was made."""
    if not is_unchanged(run):
        return _IN_CHINESE if run.language == "zh" and _reports_changes(run) else _ANY
    if (repair := run.state["repair"]) and repair["reason"] == FALSE_CLAIM:
        return _DENIAL[run.language]
    tried = {record.get("tool") for record in run.state["records"].values()}
    was_meant = tried & _changing(run) or programs.irrelevant(run) or programs.is_task(run)
    return _DENIAL[run.language] if was_meant else _NO_CLAIM


def may_claim(run: Situation, answer: str) -> bool:
    """Whether `answer` could claim a change that neither this turn nor an earlier one made."""
    messages = run.state["messages"]
    called = {call["name"] for each in messages if each.type == "ai" for call in each.tool_calls}
    may_be_true = called & _changing(run) or run.state.get("given")
    return is_unchanged(run) and not (may_be_true or _DENIES.match(answer))


def answer_grammar(run: Situation) -> str | None:
    """For the solver. Of a change, it would work out the figures anew."""
    if is_unchanged(run):
        return f"root ::= answer\n{answer_rule(run)}"
    if not (_reports_changes(run) and (parts := findings(run))):
        return None
    notes = [str(message.text) for part in parts for message in part.messages]
    told = "\n".join([run.request, *notes, str(len(notes)), run.state["turn"].get("now", "")[:10]])
    return report_grammar(told, run.language)


def report_grammar(told: str, language: str) -> str:
    """Text with no figure that is not in `told`."""
    listed = " | ".join(map(literal, sorted(_spellings(told))))
    # Denied the figure that it wants, it may write the others for ever.
    most = min(len(re.findall("[0-9]+", told)), _MOST_FIGURES)
    opening = r"[\u4e00-\u9fff] words" if language == "zh" else "words"
    rules = [
        f"root ::= {opening} (figure gap){{0,{most}}} (figure words)?",
        r"words ::= [^0-9\x00]*",
        r"gap ::= words [^0-9.\x00]",
        f"figure ::= {listed}",
    ]
    return "\n".join(rules)


def _spellings(text: str) -> set[str]:
    """Each figure in `text`, as it stands and as a sum of money or a day would be written."""
    found = {*FIGURE.findall(text), *re.findall("[0-9]+", text)}
    values = [float(each.replace(",", "")) for each in found if len(each) <= _LONGEST_FIGURE]
    forms = (
        f"{value:{comma}{form}}"
        for value in values
        for comma in ("", ",")
        for form in (".15g", ".2f")
    )
    return found.union(forms, _DOTTED.findall(text))


def _reports_changes(run: Situation) -> bool:
    """Where no tool is marked, a call may only have looked something up."""
    return bool(run.toolbox.read_only and _changing(run))


def _changing(run: Situation) -> set[str]:
    return run.toolbox.specs.keys() - run.toolbox.read_only
