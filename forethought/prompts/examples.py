"""Worked examples by language: a small model answers in the language of its example."""

from __future__ import annotations

import re


def with_tools(example: str, search: str | None) -> str:
    """The example under its heading. `search` names a real tool that takes a `query`.

    Shown one real tool beside one made-up, a small model calls the real one for everything.
    """
    if search:
        return f"Example, with made-up facts:\n{example.replace('lookup', search)}"
    return f"Example, with made-up tools and facts:\n{example.replace('calculator', 'compute')}"


AGENT = {
    "en": """\
Request: How many more pupils has the school where Una Holt teaches than Elm School?
Thought: At which school does Una Holt teach?
Action: lookup
Action Input: {"query": "Una Holt"}
Observation: Una Holt, aged 41, teaches at Fir School.
Thought: It is Fir School. How many pupils has it?
Action: lookup
Action Input: {"query": "Fir School pupils"}
Observation: Fir School has 640 pupils.
Thought: 640. How many pupils has Elm School?
Action: lookup
Action Input: {"query": "Elm School pupils"}
Observation: Elm School has 275 pupils.
Thought: 275. Now I can calculate.
Action: calculator
Action Input: {"expression": "640 - 275"}
Observation: 365
Thought: That is the answer.
Final Answer: It has 365 more pupils.

Request: Who heads the older of Ash School and Yew School?
Thought: When was Ash School founded?
Action: lookup
Action Input: {"query": "Ash School founded"}
Observation: Ash School was founded in 1961.
Thought: 1961. When was Yew School founded?
Action: lookup
Action Input: {"query": "Yew School founded"}
Observation: Yew School was founded in 1924.
Thought: 1924 is before 1961, so Yew School is older. Who heads it?
Action: lookup
Action Input: {"query": "Yew School head"}
Observation: Mia Roth heads Yew School.
Thought: That is the answer.
Final Answer: Mia Roth heads it.

Request: Who coaches the team that plays for Ivo Brandt's school?
Thought: Which school is Ivo Brandt's?
Action: lookup
Action Input: {"query": "Ivo Brandt"}
Observation: Ivo Brandt heads Bay School.
Thought: It is Bay School. Which team plays for it?
Action: lookup
Action Input: {"query": "Bay School team"}
Observation: The Otters play for Bay School.
Thought: The Otters. Who coaches them?
Action: lookup
Action Input: {"query": "Otters coach"}

Request: What do 8 Oak desks weigh?
Thought: What does one Oak desk weigh?
Action: lookup
Action Input: {"query": "Oak desk weight"}""",
    "zh": """\
Request: 何芸任教的学校比榆树小学多多少学生？
Thought: 何芸在哪所学校任教？
Action: lookup
Action Input: {"query": "何芸"}
Observation: 何芸今年 41 岁，在杉木小学任教。
Thought: 是杉木小学。它有多少学生？
Action: lookup
Action Input: {"query": "杉木小学 学生"}
Observation: 杉木小学有 640 名学生。
Thought: 640 名。榆树小学有多少学生？
Action: lookup
Action Input: {"query": "榆树小学 学生"}
Observation: 榆树小学有 275 名学生。
Thought: 275 名。现在可以计算。
Action: calculator
Action Input: {"expression": "640 - 275"}
Observation: 365
Thought: 可以回答了。
Final Answer: 多 365 名学生。

Request: 白杨小学和红杉小学，建校较早的那所，校长是谁？
Thought: 白杨小学哪年建校？
Action: lookup
Action Input: {"query": "白杨小学 建校"}
Observation: 白杨小学建于 1961 年。
Thought: 1961 年。红杉小学哪年建校？
Action: lookup
Action Input: {"query": "红杉小学 建校"}
Observation: 红杉小学建于 1924 年。
Thought: 1924 早于 1961，所以是红杉小学。它的校长是谁？
Action: lookup
Action Input: {"query": "红杉小学 校长"}
Observation: 红杉小学的校长是罗敏。
Thought: 可以回答了。
Final Answer: 校长是罗敏。

Request: 周岚的学校所用的校车，司机是谁？
Thought: 周岚的学校是哪一所？
Action: lookup
Action Input: {"query": "周岚"}
Observation: 周岚是海湾小学的校长。
Thought: 是海湾小学。它用哪辆校车？
Action: lookup
Action Input: {"query": "海湾小学 校车"}
Observation: 海湾小学用的校车是水獭号。
Thought: 是水獭号。它的司机是谁？
Action: lookup
Action Input: {"query": "水獭号 司机"}

Request: 8 张橡木课桌有多重？
Thought: 一张橡木课桌有多重？
Action: lookup
Action Input: {"query": "橡木课桌 重量"}""",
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

OUTLINE = {
    "en": """\
Request: Who coaches the team that plays for Ivo Brandt's school?
E1: Which school is Ivo Brandt's? -> lookup {"query": "Ivo Brandt"}
E2: Which team plays for #E1? -> lookup {"query": "#E1 team"}
E3: Who coaches #E2? -> lookup {"query": "#E2 coach"}

Request: What do 8 Oak desks weigh?
E1: What does one Oak desk weigh? -> lookup {"query": "Oak desk weight"}
E2: What do 8 weigh? -> calculator {"expression": "8 * #E1"}

Request: How many more pupils has the school where Una Holt teaches than Elm School?
E1: At which school does Una Holt teach? -> lookup {"query": "Una Holt"}
E2: How many pupils has #E1? -> lookup {"query": "#E1 pupils"}
E3: How many pupils has Elm School? -> lookup {"query": "Elm School pupils"}
E4: How many more? -> calculator {"expression": "#E2 - #E3"}

Request: Who heads the larger of Ash School and Yew School?
E1: How many pupils has Ash School? -> lookup {"query": "Ash School pupils"}
E2: How many pupils has Yew School? -> lookup {"query": "Yew School pupils"}
E3: Which is larger, Ash School (#E1) or Yew School (#E2)?
E4: Who heads #E3? -> lookup {"query": "#E3 head"}

Request: What would 3 tickets to Mia Roth's play cost?
E1: Which play is Mia Roth's? -> lookup {"query": "Mia Roth"}
E2: What does one ticket to #E1 cost? -> lookup {"query": "#E1 ticket"}
E3: What do 3 cost? -> calculator {"expression": "3 * #E2"}

Request: Which is lighter, 9 Pine chairs or 2 Birch benches?
E1: What does one Pine chair weigh? -> lookup {"query": "Pine chair weight"}
E2: What does one Birch bench weigh? -> lookup {"query": "Birch bench weight"}
E3: What do 9 chairs weigh? -> calculator {"expression": "9 * #E1"}
E4: What do 2 benches weigh? -> calculator {"expression": "2 * #E2"}
E5: Which is lighter, the Pine chairs (#E3) or the Birch benches (#E4)?""",
    "zh": """\
Request: 周岚的学校所用的校车，司机是谁？
E1: 周岚的学校是哪一所？ -> lookup {"query": "周岚"}
E2: #E1 用的是哪辆校车？ -> lookup {"query": "#E1 校车"}
E3: #E2 的司机是谁？ -> lookup {"query": "#E2 司机"}

Request: 8 张橡木课桌有多重？
E1: 一张橡木课桌有多重？ -> lookup {"query": "橡木课桌 重量"}
E2: 8 张有多重？ -> calculator {"expression": "8 * #E1"}

Request: 何芸任教的学校比榆树小学多多少学生？
E1: 何芸在哪所学校任教？ -> lookup {"query": "何芸"}
E2: #E1 有多少学生？ -> lookup {"query": "#E1 学生"}
E3: 榆树小学有多少学生？ -> lookup {"query": "榆树小学 学生"}
E4: 多多少？ -> calculator {"expression": "#E2 - #E3"}

Request: 白杨小学和红杉小学，学生较多的那所，校长是谁？
E1: 白杨小学有多少学生？ -> lookup {"query": "白杨小学 学生"}
E2: 红杉小学有多少学生？ -> lookup {"query": "红杉小学 学生"}
E3: 白杨小学（#E1）和红杉小学（#E2），哪所学生较多？
E4: #E3 的校长是谁？ -> lookup {"query": "#E3 校长"}

Request: 罗敏的话剧演 3 场能坐多少观众？
E1: 罗敏的话剧叫什么？ -> lookup {"query": "罗敏"}
E2: #E1 每场能坐多少观众？ -> lookup {"query": "#E1 观众"}
E3: 3 场能坐多少？ -> calculator {"expression": "3 * #E2"}

Request: 9 把松木椅和 2 条桦木凳，哪一样更轻？
E1: 一把松木椅有多重？ -> lookup {"query": "松木椅 重量"}
E2: 一条桦木凳有多重？ -> lookup {"query": "桦木凳 重量"}
E3: 9 把有多重？ -> calculator {"expression": "9 * #E1"}
E4: 2 条有多重？ -> calculator {"expression": "2 * #E2"}
E5: 松木椅（#E3）和桦木凳（#E4），哪一样更轻？""",
}

GOAL_STEP = {
    "en": """\
#E1:
["Una Holt heads Ash School.", "Ivo Brandt, a keen rower, has headed Fir School since 2019."]
Your step: From #E1, answer: Which school is Ivo Brandt's?
Fir School

#E3:
["Elm School has 275 pupils.", "Fir School has 1,640 pupils, in 52 classes."]
Your step: From #E3, answer: How many pupils has Fir School?
1640

Your step: Which is lighter, the Pine chairs (63.5) or the Birch benches (48)?
Birch benches""",
    "zh": """\
#E1:
["何芸是白杨小学的校长。", "周岚爱好划船，自 2019 年起任杉木小学校长。"]
Your step: From #E1, answer: 周岚的学校是哪一所？
杉木小学

#E3:
["榆树小学有 275 名学生。", "杉木小学有 1640 名学生，分 52 个班。"]
Your step: From #E3, answer: 杉木小学有多少学生？
1640

Your step: 松木椅（63.5）和桦木凳（48），哪一样更轻？
桦木凳""",
}

GOAL_OUTLINE = {
    language: re.sub(
        r" -> lookup .*",
        "",
        re.sub(r"(?<=: ).* -> calculator .*: \"(.*)\"\}", rf"{verb} \1", text),
    )
    for (language, text), verb in zip(OUTLINE.items(), ("Calculate", "计算"), strict=True)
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
Your step: Which school is Ivo Brandt's?
Thought: I look it up.
Action: lookup
Action Input: {"query": "Ivo Brandt"}
Observation: Ivo Brandt has headed Fir School since 2019.
Thought: My step is done.
Final Answer: Fir School

Your step: How many pupils has Fir School?
Thought: I look it up.
Action: lookup
Action Input: {"query": "Fir School pupils"}
Observation: Fir School has 640 pupils, in 22 classes.
Thought: My step is done.
Final Answer: 640

Your step: Which is older, Ash School (1961) or Yew School (1924)?
Thought: 1924 is before 1961.
Final Answer: Yew School

Your step: Calculate 640 - 275
Thought: I calculate.
Action: calculator
Action Input: {"expression": "640 - 275"}
Observation: 365
Thought: My step is done.
Final Answer: 365""",
    "zh": """\
Your step: 周岚的学校是哪一所？
Thought: 查一下。
Action: lookup
Action Input: {"query": "周岚"}
Observation: 周岚自 2019 年起任杉木小学校长。
Thought: 完成。
Final Answer: 杉木小学

Your step: 杉木小学有多少学生？
Thought: 查一下。
Action: lookup
Action Input: {"query": "杉木小学 学生"}
Observation: 杉木小学有 640 名学生，分 22 个班。
Thought: 完成。
Final Answer: 640

Your step: 白杨小学（1961）和红杉小学（1924），哪所建校较早？
Thought: 1924 早于 1961。
Final Answer: 红杉小学

Your step: 计算 640 - 275
Thought: 算一下。
Action: calculator
Action Input: {"expression": "640 - 275"}
Observation: 365
Thought: 完成。
Final Answer: 365""",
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
