"""The local model's examples. It copies earlier turns far more closely than a system message.

`lookup` stands for the user's search tool. Every name and fact is made up.
"""

from __future__ import annotations

import re

Dialogue = dict[str, list[tuple[str, str]]]
"""By language, what the user says and what the model replies."""

NOTICE = "The conversation begins with examples, whose facts are made up."


def _search(thought: str, query: str) -> str:
    return f'Thought: {thought}\nAction: lookup\nAction Input: {{"query": "{query}"}}'


def _calculate(thought: str, expression: str) -> str:
    return f'Thought: {thought}\nAction: calculator\nAction Input: {{"expression": "{expression}"}}'


def _finish(thought: str, answer: str) -> str:
    return f"Thought: {thought}\nFinal Answer: {answer}"


def _passages(*texts: str) -> str:
    return "[" + ", ".join(f'{{"text": "{text}"}}' for text in texts) + "]"


def _found(*texts: str) -> str:
    return f"Observation: {_passages(*texts)}"


AGENT: Dialogue = {
    "en": [
        (
            "Who heads the older of Ash School and Yew School?",
            _search("When was Ash School founded?", "Ash School founded"),
        ),
        (
            _found("Ash School was founded in 1961.", "Elm School was founded in 1890."),
            _search("In 1961. When was Yew School founded?", "Yew School founded"),
        ),
        (
            _found("Yew School was founded in 1924."),
            _search("1924 < 1961, so Yew School is older. Who heads it?", "Yew School head"),
        ),
        (_found("Mia Roth heads Yew School."), _finish("That is what was asked.", "Mia Roth")),
        (
            "What would 3 tickets to Ivo Brandt's play cost?",
            _search("Which play is Ivo Brandt's?", "Ivo Brandt"),
        ),
        (
            _found("Ivo Brandt wrote Saltmarsh in 1998."),
            _search("Saltmarsh. What does one ticket to it cost?", "Saltmarsh ticket"),
        ),
        (
            _found("A ticket to Saltmarsh is 12.5 marks.", "A ticket to Fogbank is 9 marks."),
            _calculate("12.5. What do 3 cost?", "3 * 12.5"),
        ),
        ("Observation: 37.5", _finish("That is what was asked.", "37.5 marks")),
        (
            "How many more pupils has the school where Una Holt teaches than Oak School?",
            _search("At which school does Una Holt teach?", "Una Holt"),
        ),
        (
            _found("Una Holt, aged 41, teaches at Fir School."),
            _search("Fir School. How many pupils has it?", "Fir School pupils"),
        ),
        (
            _found("Fir School has 640 pupils.", "Bay School has 310 pupils."),
            _search("640. How many pupils has Oak School?", "Oak School pupils"),
        ),
        (_found("Oak School has 275 pupils."), _calculate("275. How many more?", "640 - 275")),
        ("Observation: 365", _finish("That is what was asked.", "365 more pupils")),
    ],
    "zh": [
        (
            "白杨小学和红杉小学，建校较早的那所，校长是谁？",
            _search("白杨小学哪年建校？", "白杨小学 建校"),
        ),
        (
            _found("白杨小学建于 1961 年。", "榆树小学建于 1890 年。"),
            _search("1961 年。红杉小学哪年建校？", "红杉小学 建校"),
        ),
        (
            _found("红杉小学建于 1924 年。"),
            _search("1924 < 1961，红杉小学较早。它的校长是谁？", "红杉小学 校长"),
        ),
        (_found("红杉小学的校长是罗敏。"), _finish("这就是所问的。", "罗敏")),
        ("看周岚的话剧，3 张票要多少钱？", _search("周岚的话剧叫什么？", "周岚")),
        (
            _found("周岚于 1998 年写了话剧盐沼。"),
            _search("盐沼。它的一张票多少钱？", "盐沼 票价"),
        ),
        (
            _found("盐沼的票价是 12.5 元。", "雾堤的票价是 9 元。"),
            _calculate("12.5 元。3 张多少钱？", "3 * 12.5"),
        ),
        ("Observation: 37.5", _finish("这就是所问的。", "37.5 元")),
        ("何芸任教的学校比橡树小学多多少学生？", _search("何芸在哪所学校任教？", "何芸")),
        (
            _found("何芸今年 41 岁，在杉木小学任教。"),
            _search("杉木小学。它有多少学生？", "杉木小学 学生"),
        ),
        (
            _found("杉木小学有 640 名学生。", "海湾小学有 310 名学生。"),
            _search("640 名。橡树小学有多少学生？", "橡树小学 学生"),
        ),
        (_found("橡树小学有 275 名学生。"), _calculate("275 名。多多少？", "640 - 275")),
        ("Observation: 365", _finish("这就是所问的。", "多 365 名学生")),
    ],
}

STEP_AGENT: Dialogue = {
    "en": [
        ("Your step: Which play is Ivo Brandt's?", _search("Look.", "Ivo Brandt")),
        (_found("Ivo Brandt wrote Saltmarsh in 1998."), _finish("Found.", "Saltmarsh")),
        ("Your step: How many pupils has Fir School?", _search("Look.", "Fir School pupils")),
        (
            _found("Bay School has 310 pupils.", "Fir School has 1,640 pupils, in 52 classes."),
            _finish("Found.", "1640"),
        ),
        (
            "Your step: Which is older, Ash School (1961) or Yew School (1924)?",
            _finish("1924 < 1961.", "Yew School"),
        ),
        ("Your step: Calculate 640 - 275", _calculate("Calculate.", "640 - 275")),
        ("Observation: 365", _finish("Found.", "365")),
    ],
    "zh": [
        ("Your step: 周岚的话剧叫什么？", _search("查。", "周岚")),
        (_found("周岚于 1998 年写了话剧盐沼。"), _finish("有了。", "盐沼")),
        ("Your step: 杉木小学有多少学生？", _search("查。", "杉木小学 学生")),
        (
            _found("海湾小学有 310 名学生。", "杉木小学有 1640 名学生，分 52 个班。"),
            _finish("有了。", "1640"),
        ),
        (
            "Your step: 白杨小学（1961）和红杉小学（1924），哪所建校较早？",
            _finish("1924 < 1961。", "红杉小学"),
        ),
        ("Your step: 计算 640 - 275", _calculate("算。", "640 - 275")),
        ("Observation: 365", _finish("有了。", "365")),
    ],
}


def _reading(question: str, *texts: str) -> str:
    return f"#E1:\n{_passages(*texts)}\n\nYour step: From #E1, answer: {question}"


GOAL_STEP: Dialogue = {
    "en": [
        (
            _reading(
                "Which school is Ivo Brandt's?",
                "Una Holt heads Ash School.",
                "Ivo Brandt, a keen rower, has headed Fir School since 2019.",
            ),
            "Fir School",
        ),
        (
            _reading(
                "How many pupils has Bay School?",
                "Elm School has 275 pupils.",
                "Bay School has 1,640 pupils, in 52 classes.",
            ),
            "1640",
        ),
        ("Your step: Which is lighter, the chairs (63.5) or the benches (48)?", "the benches"),
        ("Your step: Which is larger, Oak School (920) or Yew School (415)?", "Oak School"),
    ],
    "zh": [
        (
            _reading(
                "周岚的学校是哪一所？",
                "何芸是白杨小学的校长。",
                "周岚爱好划船，自 2019 年起任杉木小学校长。",
            ),
            "杉木小学",
        ),
        (
            _reading(
                "海湾小学有多少学生？",
                "榆树小学有 275 名学生。",
                "海湾小学有 1640 名学生，分 52 个班。",
            ),
            "1640",
        ),
        ("Your step: 松木椅（63.5）和桦木凳（48），哪一样更轻？", "桦木凳"),
        ("Your step: 橡树小学（920）和红杉小学（415），哪所学生较多？", "橡树小学"),
    ],
}

_OUTLINES = {
    "en": """\
Request: Who coaches the team that plays for Ivo Brandt's school?
Route: Ivo Brandt > school > team > coach
E1: Which school is Ivo Brandt's? -> lookup {"query": "Ivo Brandt"}
E2: Which team plays for #E1? -> lookup {"query": "#E1 team"}
E3: Who coaches #E2? -> lookup {"query": "#E2 coach"}

Request: What do 8 Oak desks weigh?
Route: Oak desk > weight > times 8
E1: What does one Oak desk weigh? -> lookup {"query": "Oak desk weight"}
E2: -> calculator {"expression": "8 * #E1"}

Request: Who heads whichever is larger, Ash School or Yew School?
Route: Ash School > pupils; Yew School > pupils; larger > head
E1: How many pupils has Ash School? -> lookup {"query": "Ash School pupils"}
E2: How many pupils has Yew School? -> lookup {"query": "Yew School pupils"}
E3: Which is larger, Ash School (#E1) or Yew School (#E2)?
E4: Who heads #E3? -> lookup {"query": "#E3 head"}

Request: Which is lighter, 9 Pine chairs or 2 Birch benches?
Route: Pine chair > weight > times 9; Birch bench > weight > times 2; lighter
E1: What does one Pine chair weigh? -> lookup {"query": "Pine chair weight"}
E2: -> calculator {"expression": "9 * #E1"}
E3: What does one Birch bench weigh? -> lookup {"query": "Birch bench weight"}
E4: -> calculator {"expression": "2 * #E3"}
E5: Which is lighter, the Pine chairs (#E2) or the Birch benches (#E4)?

Request: How many more pupils has the school where Una Holt teaches than Elm School?
Route: Una Holt > school > pupils; Elm School > pupils; minus
E1: At which school does Una Holt teach? -> lookup {"query": "Una Holt"}
E2: How many pupils has #E1? -> lookup {"query": "#E1 pupils"}
E3: How many pupils has Elm School? -> lookup {"query": "Elm School pupils"}
E4: -> calculator {"expression": "#E2 - #E3"}

Request: How many people can see Mia Roth's play in 3 shows?
Route: Mia Roth > play > seats a show > times 3
E1: Which play is Mia Roth's? -> lookup {"query": "Mia Roth"}
E2: How many seats has one show of #E1? -> lookup {"query": "#E1 seats"}
E3: -> calculator {"expression": "3 * #E2"}""",
    "zh": """\
Request: 周岚的学校所用的校车，司机是谁？
Route: 周岚 > 学校 > 校车 > 司机
E1: 周岚的学校是哪一所？ -> lookup {"query": "周岚"}
E2: #E1 用的是哪辆校车？ -> lookup {"query": "#E1 校车"}
E3: #E2 的司机是谁？ -> lookup {"query": "#E2 司机"}

Request: 8 张橡木课桌有多重？
Route: 橡木课桌 > 重量 > 乘 8
E1: 一张橡木课桌有多重？ -> lookup {"query": "橡木课桌 重量"}
E2: -> calculator {"expression": "8 * #E1"}

Request: 白杨小学和红杉小学，学生较多的那所，校长是谁？
Route: 白杨小学 > 学生; 红杉小学 > 学生; 较多 > 校长
E1: 白杨小学有多少学生？ -> lookup {"query": "白杨小学 学生"}
E2: 红杉小学有多少学生？ -> lookup {"query": "红杉小学 学生"}
E3: 白杨小学（#E1）和红杉小学（#E2），哪所学生较多？
E4: #E3 的校长是谁？ -> lookup {"query": "#E3 校长"}

Request: 9 把松木椅和 2 条桦木凳，哪一样更轻？
Route: 松木椅 > 重量 > 乘 9; 桦木凳 > 重量 > 乘 2; 更轻
E1: 一把松木椅有多重？ -> lookup {"query": "松木椅 重量"}
E2: -> calculator {"expression": "9 * #E1"}
E3: 一条桦木凳有多重？ -> lookup {"query": "桦木凳 重量"}
E4: -> calculator {"expression": "2 * #E3"}
E5: 松木椅（#E2）和桦木凳（#E4），哪一样更轻？

Request: 何芸任教的学校比榆树小学多多少学生？
Route: 何芸 > 学校 > 学生; 榆树小学 > 学生; 相减
E1: 何芸在哪所学校任教？ -> lookup {"query": "何芸"}
E2: #E1 有多少学生？ -> lookup {"query": "#E1 学生"}
E3: 榆树小学有多少学生？ -> lookup {"query": "榆树小学 学生"}
E4: -> calculator {"expression": "#E2 - #E3"}

Request: 罗敏的话剧演 3 场能坐多少观众？
Route: 罗敏 > 话剧 > 每场观众 > 乘 3
E1: 罗敏的话剧叫什么？ -> lookup {"query": "罗敏"}
E2: #E1 每场能坐多少观众？ -> lookup {"query": "#E1 观众"}
E3: -> calculator {"expression": "3 * #E2"}""",
}


def _outlines(text: str) -> list[tuple[str, str]]:
    return [example.partition("\n")[::2] for example in text.split("\n\n")]


def _without_calls(text: str, calculate: str) -> str:
    text = re.sub(r'-> calculator .*: "(.*)"\}', rf"{calculate} \1", text)
    return re.sub(" -> lookup .*", "", text)


OUTLINE: Dialogue = {language: _outlines(text) for language, text in _OUTLINES.items()}
GOAL_OUTLINE: Dialogue = {
    "en": _outlines(_without_calls(_OUTLINES["en"], "Calculate")),
    "zh": _outlines(_without_calls(_OUTLINES["zh"], "计算")),
}
