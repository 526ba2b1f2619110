"""Worked examples by language: a small model answers in the language of its example."""

from __future__ import annotations


def with_tools(example: str, search: str | None) -> str:
    """`search` names a real tool that takes a `query`.

    Shown one real tool beside one made-up, a small model calls the real one for everything.
    """
    return example.replace("lookup", search) if search else example.replace("calculator", "compute")


def under_heading(example: str, search: str | None) -> str:
    made_up = "facts" if search else "tools and facts"
    return f"Example, with made-up {made_up}:\n{with_tools(example, search)}"


AGENT = {
    "en": """\
Request: How many more pupils has the school that Ivo Brandt heads than Elm School?
Thought: I need to know which school Ivo Brandt heads.
Action: lookup
Action Input: {"query": "Ivo Brandt"}
Observation: Ivo Brandt heads Fir School.
Thought: Now I need the pupils of Fir School.
Action: lookup
Action Input: {"query": "Fir School pupils"}
Observation: Fir School has 640 pupils.
Thought: Now I need the pupils of Elm School.
Action: lookup
Action Input: {"query": "Elm School pupils"}
Observation: Elm School has 275 pupils.
Thought: I have both numbers, and must calculate.
Action: calculator
Action Input: {"expression": "640 - 275"}
Observation: 365
Thought: That is the answer.
Final Answer: Fir School has 365 more pupils.

Request: What do 8 desks weigh?
Thought: The weight of a desk is not given, so I look it up.
Action: lookup
Action Input: {"query": "desk weight"}""",
    "zh": """\
Request: 周岚任校长的学校比榆树小学多多少学生？
Thought: 先查周岚是哪所学校的校长。
Action: lookup
Action Input: {"query": "周岚"}
Observation: 周岚是杉木小学的校长。
Thought: 再查杉木小学的学生人数。
Action: lookup
Action Input: {"query": "杉木小学 学生"}
Observation: 杉木小学有 640 名学生。
Thought: 再查榆树小学的学生人数。
Action: lookup
Action Input: {"query": "榆树小学 学生"}
Observation: 榆树小学有 275 名学生。
Thought: 两个数都有了，需要计算。
Action: calculator
Action Input: {"expression": "640 - 275"}
Observation: 365
Thought: 可以回答了。
Final Answer: 杉木小学多 365 名学生。

Request: 8 张课桌有多重？
Thought: 题目没有给出一张课桌的重量，先查。
Action: lookup
Action Input: {"query": "课桌 重量"}""",
}

PLAN = {
    "en": """\
Request: How many pupils has the school that Ivo Brandt heads?
{"steps": [\
{"id": "E1", "tool": "lookup", "args": {"query": "Ivo Brandt"}}, \
{"id": "E2", "goal": "From #E1, give the name of Ivo Brandt's school"}, \
{"id": "E3", "tool": "lookup", "args": {"query": "#E2 pupils"}}]}

Request: How much more do 8 desks weigh than a piano?
{"steps": [\
{"id": "E1", "tool": "lookup", "args": {"query": "desk weight"}}, \
{"id": "E2", "goal": "From #E1, give the weight of one desk as a number"}, \
{"id": "E3", "tool": "lookup", "args": {"query": "piano weight"}}, \
{"id": "E4", "goal": "From #E3, give the weight of a piano as a number"}, \
{"id": "E5", "tool": "calculator", "args": {"expression": "8 * #E2 - #E4"}}]}""",
    "zh": """\
Request: 周岚任校长的学校有多少学生？
{"steps": [\
{"id": "E1", "tool": "lookup", "args": {"query": "周岚"}}, \
{"id": "E2", "goal": "从 #E1 中给出周岚所在学校的名称"}, \
{"id": "E3", "tool": "lookup", "args": {"query": "#E2 学生"}}]}

Request: 8 张课桌比一架钢琴重多少？
{"steps": [\
{"id": "E1", "tool": "lookup", "args": {"query": "课桌 重量"}}, \
{"id": "E2", "goal": "从 #E1 中给出一张课桌的重量，只要数字"}, \
{"id": "E3", "tool": "lookup", "args": {"query": "钢琴 重量"}}, \
{"id": "E4", "goal": "从 #E3 中给出一架钢琴的重量，只要数字"}, \
{"id": "E5", "tool": "calculator", "args": {"expression": "8 * #E2 - #E4"}}]}""",
}

HYBRID_PLAN = {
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

STEP_AGENT = {
    "en": """\
Your step: Find the number of pupils of Fir School
Thought: I must look that up.
Action: lookup
Action Input: {"query": "Fir School pupils"}
Observation: Fir School has 640 pupils.
Thought: That is all that my step asks for.
Final Answer: 640""",
    "zh": """\
Your step: 查出杉木小学的学生人数
Thought: 需要查一下。
Action: lookup
Action Input: {"query": "杉木小学 学生"}
Observation: 杉木小学有 640 名学生。
Thought: 这一步只要这个数。
Final Answer: 640""",
}

TEAM_PLAN = {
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

PLAN_IN_WORDS = {
    "en": """\
Request: How many more pupils has the school that Ivo Brandt heads than Elm School?
{"steps": ["Find which school Ivo Brandt heads", "Find the number of pupils of that school", \
"Find the number of pupils of Elm School", "Calculate the difference"]}""",
    "zh": """\
Request: 周岚任校长的学校比榆树小学多多少学生？
{"steps": ["查出周岚是哪所学校的校长", "查出这所学校的学生人数", "查出榆树小学的学生人数", \
"计算两者的差"]}""",
}
