"""What the planner is told where agents do the steps."""

from collections.abc import Mapping

from forethought.nodes.planning.prompts import ENDINGS, MORE, REFERENCES, WRITTEN_ORDER
from forethought.parsing.drafts import find_sentences
from forethought.profiles.default import PlanFormat

HYBRID_PLAN = f"""\
Reply with one JSON object, {{"steps": [...]}}.
- A step with a "goal" has one clear result. An agent with the tools works it out.
- A step with "tool" and "args" is just that one call.
{REFERENCES}
{ENDINGS}"""
NAME_A_SUBAGENT = '- Give each step to the one whose description fits it best, as "worker": "name":'
PLAN_IN_WORDS = """\
Reply with one JSON object, {"steps": [...]}, in which each step is one sentence.
- The steps are done in turn by someone who sees the earlier results and has the tools.
- Leave out the final answer, which is written afterwards.
- If no step is needed, write {"steps": []}."""
DIVIDE_INTO_STEPS = "Understand the request, and divide it into a few steps. Do not do them."

HYBRID_PLAN_EXAMPLE = {
    "en": """\
Request: How many more pupils has the school that Ivo Brandt heads than Elm School?
{"steps": [\
{"id": "E1", "goal": "Find which school Ivo Brandt heads"}, \
{"id": "E2", "goal": "Find the number of pupils of #E1"}, \
{"id": "E3", "goal": "Find the number of pupils of Elm School"}, \
{"id": "E4", "goal": "Calculate #E2 minus #E3"}]}""",
    "zh": """\
Request: 周岚任校长的学校比榆树小学多多少学生？
{"steps": [\
{"id": "E1", "goal": "查出周岚是哪所学校的校长"}, \
{"id": "E2", "goal": "查出 #E1 的学生人数"}, \
{"id": "E3", "goal": "查出榆树小学的学生人数"}, \
{"id": "E4", "goal": "计算 #E2 减 #E3"}]}""",
}
TEAM_PLAN_EXAMPLE = {
    "en": """\
Request: How much more do 8 desks weigh than a piano?
{"steps": [\
{"id": "E1", "goal": "Find the weights of a desk and of a piano", "worker": "finder"}, \
{"id": "E2", "goal": "From #E1, calculate 8 desks minus a piano", "worker": "counter"}]}""",
    "zh": """\
Request: 8 张课桌比一架钢琴重多少？
{"steps": [\
{"id": "E1", "goal": "查出一张课桌和一架钢琴的重量", "worker": "finder"}, \
{"id": "E2", "goal": "根据 #E1 计算 8 张课桌减一架钢琴", "worker": "counter"}]}""",
}
PLAN_IN_WORDS_EXAMPLE = {
    "en": """\
Request: How many more pupils has the school that Ivo Brandt heads than Elm School?
{"steps": ["Find which school Ivo Brandt heads", "Find the number of pupils of that school", \
"Find the number of pupils of Elm School", "Calculate the difference"]}""",
    "zh": """\
Request: 周岚任校长的学校比榆树小学多多少学生？
{"steps": ["查出周岚是哪所学校的校长", "查出这所学校的学生人数", "查出榆树小学的学生人数", \
"计算两者的差"]}""",
}


GOALS = PlanFormat("goals", f"{HYBRID_PLAN}\n{MORE}\n{WRITTEN_ORDER}", HYBRID_PLAN_EXAMPLE)
SENTENCES = PlanFormat(
    "sentences", PLAN_IN_WORDS, PLAN_IN_WORDS_EXAMPLE, DIVIDE_INTO_STEPS, read=find_sentences
)


def goals_for(subagents: Mapping[str, str]) -> PlanFormat:
    """The format of a plan whose steps can name `subagents`, which maps names to descriptions."""
    listed = "\n".join(f"  - {name}: {about}" for name, about in subagents.items())
    rules = f"{GOALS.rules}\n{NAME_A_SUBAGENT}\n{listed}"
    return PlanFormat("goals", rules, TEAM_PLAN_EXAMPLE) if subagents else GOALS
