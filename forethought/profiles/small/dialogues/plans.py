"""Plans as lists of questions. Each begins with its subject, or the model asks two in one."""

import re

from forethought.profiles.small.dialogues.turns import Dialogue

CALCULATE = {"en": "Calculate", "zh": "计算"}

_OUTLINES = {
    "en": """\
Request: Name the coach whose team plays for the school run by Ivo Brandt.
Route: Ivo Brandt > school > team > coach
E1: Ivo Brandt > which school? -> lookup {"query": "Ivo Brandt school"}
E2: #E1 > which team? -> lookup {"query": "#E1 team"}
E3: #E2 > which coach? -> lookup {"query": "#E2 coach"}

Request: I want 8 Oak desks and a Pine chair. What does that come to?
Route: Oak desk > price > times 8; Pine chair > price; plus
E1: Oak desk > what price? -> lookup {"query": "Oak desk price"}
E2: Pine chair > what price? -> lookup {"query": "Pine chair price"}
E3: -> calculator {"expression": "8 * #E1 + #E2"}

Request: Who heads whichever is larger, Ash School or Yew School?
Route: Ash School > pupils; Yew School > pupils; larger > head
E1: Ash School > how many pupils? -> lookup {"query": "Ash School pupils"}
E2: Yew School > how many pupils? -> lookup {"query": "Yew School pupils"}
E3: Which is larger, Ash School (#E1) or Yew School (#E2)?
E4: #E3 > which head? -> lookup {"query": "#E3 head"}

Request: Name the taller: Bell Tower, or the tower that Ada Finch built.
Route: Bell Tower > height; Ada Finch > tower > height; taller
E1: Bell Tower > what height? -> lookup {"query": "Bell Tower height"}
E2: Ada Finch > which tower? -> lookup {"query": "Ada Finch tower"}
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
E1: Una Holt > which school? -> lookup {"query": "Una Holt school"}
E2: #E1 > how many pupils? -> lookup {"query": "#E1 pupils"}
E3: Elm School > how many pupils? -> lookup {"query": "Elm School pupils"}
E4: -> calculator {"expression": "#E2 - #E3"}

Request: How many people can see 3 shows of the play in which Mia Roth is the lead?
Route: Mia Roth > play > seats a show > times 3
E1: Mia Roth > which play? -> lookup {"query": "Mia Roth play"}
E2: #E1 > how many seats a show? -> lookup {"query": "#E1 seats"}
E3: -> calculator {"expression": "3 * #E2"}""",
    # The model finds a route far better in English.
    "zh": """\
Request: 周岚的学校所用的校车，司机是谁？
Route: 周岚 > school > bus > driver
E1: 周岚 > 学校是哪个？ -> lookup {"query": "周岚 学校"}
E2: #E1 > 校车是哪个？ -> lookup {"query": "#E1 校车"}
E3: #E2 > 司机是谁？ -> lookup {"query": "#E2 司机"}

Request: 订 8 张橡木课桌和一把松木椅，要付多少钱？
Route: 橡木课桌 > price > times 8; 松木椅 > price; plus
E1: 橡木课桌 > 价格是多少？ -> lookup {"query": "橡木课桌 价格"}
E2: 松木椅 > 价格是多少？ -> lookup {"query": "松木椅 价格"}
E3: -> calculator {"expression": "8 * #E1 + #E2"}

Request: 白杨小学和红杉小学，学生较多的那所，校长是谁？
Route: 白杨小学 > pupils; 红杉小学 > pupils; larger > head
E1: 白杨小学 > 多少学生？ -> lookup {"query": "白杨小学 学生"}
E2: 红杉小学 > 多少学生？ -> lookup {"query": "红杉小学 学生"}
E3: 白杨小学（#E1）和红杉小学（#E2），哪所学生较多？
E4: #E3 > 校长是谁？ -> lookup {"query": "#E3 校长"}

Request: 钟楼和方岩建的塔，哪一座更高？
Route: 钟楼 > height; 方岩 > tower > height; taller
E1: 钟楼 > 高度是多少？ -> lookup {"query": "钟楼 高度"}
E2: 方岩 > 塔是哪个？ -> lookup {"query": "方岩 塔"}
E3: #E2 > 高度是多少？ -> lookup {"query": "#E2 高度"}
E4: 钟楼（#E1）和 #E2（#E3），哪一座更高？

Request: 9 把松木椅和 2 条桦木凳，哪一样更轻？
Route: 松木椅 > weight > times 9; 桦木凳 > weight > times 2; lighter
E1: 松木椅 > 重量是多少？ -> lookup {"query": "松木椅 重量"}
E2: -> calculator {"expression": "9 * #E1"}
E3: 桦木凳 > 重量是多少？ -> lookup {"query": "桦木凳 重量"}
E4: -> calculator {"expression": "2 * #E3"}
E5: 松木椅（#E2）和桦木凳（#E4），哪一样更轻？

Request: 何芸当老师的那所学校，比榆树小学多多少学生？
Route: 何芸 > school > pupils; 榆树小学 > pupils; minus
E1: 何芸 > 学校是哪个？ -> lookup {"query": "何芸 学校"}
E2: #E1 > 多少学生？ -> lookup {"query": "#E1 学生"}
E3: 榆树小学 > 多少学生？ -> lookup {"query": "榆树小学 学生"}
E4: -> calculator {"expression": "#E2 - #E3"}

Request: 罗敏的话剧演 3 场能坐多少观众？
Route: 罗敏 > play > seats a show > times 3
E1: 罗敏 > 话剧是哪个？ -> lookup {"query": "罗敏 话剧"}
E2: #E1 > 每场多少观众？ -> lookup {"query": "#E1 观众"}
E3: -> calculator {"expression": "3 * #E2"}

Request: 孙禾带的那支球队，主场在哪个区？
Route: 孙禾 > team > ground > district
E1: 孙禾 > 球队是哪个？ -> lookup {"query": "孙禾 球队"}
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
    language: _outlines(_without_calls(text, CALCULATE[language]))
    for language, text in _OUTLINES.items()
}

_SMALL_TALK = {"en": "Good morning, how are you?", "zh": "早上好，最近怎么样？"}
_FEW_WORDS = 24  # bytes: about five English words, or eight Chinese characters


def with_small_talk(dialogue: Dialogue, request: str) -> Dialogue:
    """The model plans for a greeting unless shown not to, but that example spoils longer plans."""
    if len(request.encode(errors="replace")) > _FEW_WORDS:
        return dialogue
    return {
        language: [*turns, (f"Request: {_SMALL_TALK[language]}", "No steps.")]
        for language, turns in dialogue.items()
    }
