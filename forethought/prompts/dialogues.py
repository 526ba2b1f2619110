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
            _search(
                "Route: Ash School > founded; Yew School > founded; older > head. "
                "Next: Ash School > founded when?",
                "Ash School founded",
            ),
        ),
        (
            _found("Ash School was founded in 1961.", "Elm School was founded in 1890."),
            _search(
                "Ash School founded = 1961. Next: Yew School > founded when?", "Yew School founded"
            ),
        ),
        (
            _found("Yew School was founded in 1924."),
            _search(
                "Yew School founded = 1924, so older = Yew School. Next: Yew School > which head?",
                "Yew School head",
            ),
        ),
        (
            _found("Mia Roth heads Yew School."),
            _finish("head = Mia Roth. The route is done.", "Mia Roth"),
        ),
        (
            "What would 3 tickets to Ivo Brandt's play cost?",
            _search(
                "Route: Ivo Brandt > play > ticket price > times 3. Next: Ivo Brandt > which play?",
                "Ivo Brandt",
            ),
        ),
        (
            _found("Ivo Brandt wrote Saltmarsh in 1998."),
            _search("play = Saltmarsh. Next: Saltmarsh > what ticket price?", "Saltmarsh ticket"),
        ),
        (
            _found("A ticket to Saltmarsh is 12.5 marks.", "A ticket to Fogbank is 9 marks."),
            _calculate("ticket price = 12.5. Next: times 3.", "3 * 12.5"),
        ),
        ("Observation: 37.5", _finish("The route is done.", "37.5 marks")),
        (
            "How many more pupils has the school where Una Holt teaches than Oak School?",
            _search(
                "Route: Una Holt > school > pupils; Oak School > pupils; minus. "
                "Next: Una Holt > which school?",
                "Una Holt",
            ),
        ),
        (
            _found("Una Holt, aged 41, teaches at Fir School."),
            _search(
                "school = Fir School. Next: Fir School > how many pupils?", "Fir School pupils"
            ),
        ),
        (
            _found("Fir School has 640 pupils.", "Bay School has 310 pupils."),
            _search(
                "Fir School pupils = 640. Next: Oak School > how many pupils?", "Oak School pupils"
            ),
        ),
        (
            _found("Oak School has 275 pupils."),
            _calculate("Oak School pupils = 275. Next: minus.", "640 - 275"),
        ),
        ("Observation: 365", _finish("The route is done.", "365 more pupils")),
    ],
    "zh": [
        (
            "白杨小学和红杉小学，建校较早的那所，校长是谁？",
            _search(
                "路线：白杨小学 > 建校; 红杉小学 > 建校; 较早 > 校长。"
                "下一步：白杨小学 > 哪年建校？",
                "白杨小学 建校",
            ),
        ),
        (
            _found("白杨小学建于 1961 年。", "榆树小学建于 1890 年。"),
            _search("白杨小学建校 = 1961。下一步：红杉小学 > 哪年建校？", "红杉小学 建校"),
        ),
        (
            _found("红杉小学建于 1924 年。"),
            _search(
                "红杉小学建校 = 1924，较早 = 红杉小学。下一步：红杉小学 > 校长是谁？",
                "红杉小学 校长",
            ),
        ),
        (_found("红杉小学的校长是罗敏。"), _finish("校长 = 罗敏。路线走完了。", "罗敏")),
        (
            "看周岚的话剧，3 张票要多少钱？",
            _search("路线：周岚 > 话剧 > 票价 > 乘 3。下一步：周岚 > 话剧是哪个？", "周岚"),
        ),
        (
            _found("周岚于 1998 年写了话剧盐沼。"),
            _search("话剧 = 盐沼。下一步：盐沼 > 票价是多少？", "盐沼 票价"),
        ),
        (
            _found("盐沼的票价是 12.5 元。", "雾堤的票价是 9 元。"),
            _calculate("票价 = 12.5。下一步：乘 3。", "3 * 12.5"),
        ),
        ("Observation: 37.5", _finish("路线走完了。", "37.5 元")),
        (
            "何芸任教的学校比橡树小学多多少学生？",
            _search(
                "路线：何芸 > 学校 > 学生; 橡树小学 > 学生; 相减。下一步：何芸 > 学校是哪个？",
                "何芸",
            ),
        ),
        (
            _found("何芸今年 41 岁，在杉木小学任教。"),
            _search("学校 = 杉木小学。下一步：杉木小学 > 多少学生？", "杉木小学 学生"),
        ),
        (
            _found("杉木小学有 640 名学生。", "海湾小学有 310 名学生。"),
            _search("杉木小学学生 = 640。下一步：橡树小学 > 多少学生？", "橡树小学 学生"),
        ),
        (
            _found("橡树小学有 275 名学生。"),
            _calculate("橡树小学学生 = 275。下一步：相减。", "640 - 275"),
        ),
        ("Observation: 365", _finish("路线走完了。", "多 365 名学生")),
    ],
}

STEP_AGENT: Dialogue = {
    "en": [
        ("Your step: Ivo Brandt > which play?", _search("Look.", "Ivo Brandt")),
        (_found("Ivo Brandt wrote Saltmarsh in 1998."), _finish("Found.", "Saltmarsh")),
        ("Your step: Fir School > how many pupils?", _search("Look.", "Fir School pupils")),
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
        ("Your step: 周岚 > 话剧是哪个？", _search("查。", "周岚")),
        (_found("周岚于 1998 年写了话剧盐沼。"), _finish("有了。", "盐沼")),
        ("Your step: 杉木小学 > 多少学生？", _search("查。", "杉木小学 学生")),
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
                "Ivo Brandt > which school?",
                "Una Holt heads Ash School.",
                "Ivo Brandt, a keen rower, has headed Fir School since 2019.",
            ),
            "Fir School",
        ),
        (
            _reading(
                "Bay School > how many pupils?",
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
                "周岚 > 学校是哪个？",
                "学校 > 校长: 白杨小学的校长是何芸。",
                "学校 > 校长: 杉木小学的校长是周岚，2019 年上任。",
            ),
            "杉木小学",
        ),
        (
            _reading(
                "海湾小学 > 多少学生？",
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
E1: Ivo Brandt > which school? -> lookup {"query": "Ivo Brandt"}
E2: #E1 > which team? -> lookup {"query": "#E1 team"}
E3: #E2 > which coach? -> lookup {"query": "#E2 coach"}

Request: What do 8 Oak desks weigh?
Route: Oak desk > weight > times 8
E1: Oak desk > what weight? -> lookup {"query": "Oak desk weight"}
E2: -> calculator {"expression": "8 * #E1"}

Request: Who heads whichever is larger, Ash School or Yew School?
Route: Ash School > pupils; Yew School > pupils; larger > head
E1: Ash School > how many pupils? -> lookup {"query": "Ash School pupils"}
E2: Yew School > how many pupils? -> lookup {"query": "Yew School pupils"}
E3: Which is larger, Ash School (#E1) or Yew School (#E2)?
E4: #E3 > which head? -> lookup {"query": "#E3 head"}

Request: Name the taller: Bell Tower, or the tower that Ada Finch built.
Route: Bell Tower > height; Ada Finch > tower > height; taller
E1: Bell Tower > what height? -> lookup {"query": "Bell Tower height"}
E2: Ada Finch > which tower? -> lookup {"query": "Ada Finch"}
E3: #E2 > what height? -> lookup {"query": "#E2 height"}
E4: Which is taller, Bell Tower (#E1) or #E2 (#E3)?

Request: Which is lighter, 9 Pine chairs or 2 Birch benches?
Route: Pine chair > weight > times 9; Birch bench > weight > times 2; lighter
E1: Pine chair > what weight? -> lookup {"query": "Pine chair weight"}
E2: -> calculator {"expression": "9 * #E1"}
E3: Birch bench > what weight? -> lookup {"query": "Birch bench weight"}
E4: -> calculator {"expression": "2 * #E3"}
E5: Which is lighter, the Pine chairs (#E2) or the Birch benches (#E4)?

Request: How many more pupils has the school where Una Holt teaches than Elm School?
Route: Una Holt > school > pupils; Elm School > pupils; minus
E1: Una Holt > which school? -> lookup {"query": "Una Holt"}
E2: #E1 > how many pupils? -> lookup {"query": "#E1 pupils"}
E3: Elm School > how many pupils? -> lookup {"query": "Elm School pupils"}
E4: -> calculator {"expression": "#E2 - #E3"}

Request: How many people can see Mia Roth's play in 3 shows?
Route: Mia Roth > play > seats a show > times 3
E1: Mia Roth > which play? -> lookup {"query": "Mia Roth"}
E2: #E1 > how many seats a show? -> lookup {"query": "#E1 seats"}
E3: -> calculator {"expression": "3 * #E2"}""",
    "zh": """\
Request: 周岚的学校所用的校车，司机是谁？
Route: 周岚 > 学校 > 校车 > 司机
E1: 周岚 > 学校是哪个？ -> lookup {"query": "周岚"}
E2: #E1 > 校车是哪个？ -> lookup {"query": "#E1 校车"}
E3: #E2 > 司机是谁？ -> lookup {"query": "#E2 司机"}

Request: 8 张橡木课桌有多重？
Route: 橡木课桌 > 重量 > 乘 8
E1: 橡木课桌 > 重量是多少？ -> lookup {"query": "橡木课桌 重量"}
E2: -> calculator {"expression": "8 * #E1"}

Request: 白杨小学和红杉小学，学生较多的那所，校长是谁？
Route: 白杨小学 > 学生; 红杉小学 > 学生; 较多 > 校长
E1: 白杨小学 > 多少学生？ -> lookup {"query": "白杨小学 学生"}
E2: 红杉小学 > 多少学生？ -> lookup {"query": "红杉小学 学生"}
E3: 白杨小学（#E1）和红杉小学（#E2），哪所学生较多？
E4: #E3 > 校长是谁？ -> lookup {"query": "#E3 校长"}

Request: 钟楼和方岩建的塔，哪一座更高？
Route: 钟楼 > 高度; 方岩 > 塔 > 高度; 更高
E1: 钟楼 > 高度是多少？ -> lookup {"query": "钟楼 高度"}
E2: 方岩 > 塔是哪个？ -> lookup {"query": "方岩"}
E3: #E2 > 高度是多少？ -> lookup {"query": "#E2 高度"}
E4: 钟楼（#E1）和 #E2（#E3），哪一座更高？

Request: 9 把松木椅和 2 条桦木凳，哪一样更轻？
Route: 松木椅 > 重量 > 乘 9; 桦木凳 > 重量 > 乘 2; 更轻
E1: 松木椅 > 重量是多少？ -> lookup {"query": "松木椅 重量"}
E2: -> calculator {"expression": "9 * #E1"}
E3: 桦木凳 > 重量是多少？ -> lookup {"query": "桦木凳 重量"}
E4: -> calculator {"expression": "2 * #E3"}
E5: 松木椅（#E2）和桦木凳（#E4），哪一样更轻？

Request: 何芸当老师的那所学校，比榆树小学多多少学生？
Route: 何芸 > 学校 > 学生; 榆树小学 > 学生; 相减
E1: 何芸 > 学校是哪个？ -> lookup {"query": "何芸"}
E2: #E1 > 多少学生？ -> lookup {"query": "#E1 学生"}
E3: 榆树小学 > 多少学生？ -> lookup {"query": "榆树小学 学生"}
E4: -> calculator {"expression": "#E2 - #E3"}

Request: 罗敏的话剧演 3 场能坐多少观众？
Route: 罗敏 > 话剧 > 每场观众 > 乘 3
E1: 罗敏 > 话剧是哪个？ -> lookup {"query": "罗敏"}
E2: #E1 > 每场多少观众？ -> lookup {"query": "#E1 观众"}
E3: -> calculator {"expression": "3 * #E2"}

Request: 孙禾带的那支球队，主场在哪个区？
Route: 孙禾 > 球队 > 主场 > 区
E1: 孙禾 > 球队是哪个？ -> lookup {"query": "孙禾"}
E2: #E1 > 主场是哪个？ -> lookup {"query": "#E1 主场"}
E3: #E2 > 区是哪个？ -> lookup {"query": "#E2 区"}""",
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
