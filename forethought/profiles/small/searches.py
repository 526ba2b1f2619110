"""Examples of programs that read facts out of passages, by language.

Each question begins with its subject, or the model asks two in one. In two languages at once, the
examples make it search in the wrong one.
"""

import re

from forethought.profiles.small.examples import WIKI, Dialogue

ASK = "- ask(question: str, passages): Read one name or number out of passages."

# `x = question @ words` is short for a call of `ask` on a search.
_WRITTEN = {
    "en": """\
Name the coach whose team plays for the school run by Ivo Brandt.
# Ivo Brandt > school > team > coach
a = Ivo Brandt > which school? @ Ivo Brandt school
b = {a} > which team? @ {a} team
result = {b} > which coach? @ {b} coach

Lovely, thank you!
# Nothing is asked.
pass

I want 8 Oak desks and a Pine chair. What does that come to?
# Oak desk > price > times 8; Pine chair > price; plus
a = Oak desk > what price? @ Oak desk price
b = Pine chair > what price? @ Pine chair price
result = 8 * a + b

If 40% of Elm School's pupils cycle, how many bicycles is that?
# Elm School > pupils > times 0.4
a = Elm School > how many pupils? @ Elm School pupils
result = 0.4 * a

Who heads whichever is larger, Ash School or Yew School?
# Ash School > pupils; Yew School > pupils; larger > head
a = Ash School > how many pupils? @ Ash School pupils
b = Yew School > how many pupils? @ Yew School pupils
c = "Ash School" if a > b else "Yew School"
result = {c} > which head? @ {c} head

Name the lower: Bell Tower, or the tower that Ada Finch built.
# Bell Tower > height; Ada Finch > tower > height; lower
a = Bell Tower > what height? @ Bell Tower height
b = Ada Finch > which tower? @ Ada Finch tower
c = {b} > what height? @ {b} height
result = "Bell Tower" if a < c else b

How many more pupils has the school where Una Holt teaches than Elm School?
# Una Holt > school > pupils; Elm School > pupils; minus
a = Una Holt > which school? @ Una Holt school
b = {a} > how many pupils? @ {a} pupils
c = Elm School > how many pupils? @ Elm School pupils
result = b - c

How many people can see 3 shows of Mia Roth's play?
# Mia Roth > play > seats a show > times 3
a = Mia Roth > which play? @ Mia Roth play
b = {a} > how many seats a show? @ {a} seats
result = 3 * b""",
    # The model finds a route far better in English.
    "zh": """\
周岚的学校所用的校车，司机是谁？
# 周岚 > school > bus > driver
a = 周岚 > 学校是哪个？ @ 周岚 学校
b = {a} > 校车是哪个？ @ {a} 校车
result = {b} > 司机是谁？ @ {b} 司机

太好了，谢谢！
# Nothing is asked.
pass

9 把松木椅和 2 条桦木凳，哪一样更轻？
# 松木椅 > weight > times 9; 桦木凳 > weight > times 2; lighter
a = 松木椅 > 重量是多少？ @ 松木椅 重量
b = 桦木凳 > 重量是多少？ @ 桦木凳 重量
result = "松木椅" if 9 * a < 2 * b else "桦木凳"

白杨小学和红杉小学，学生较多的那所，校长是谁？
# 白杨小学 > pupils; 红杉小学 > pupils; larger > head
a = 白杨小学 > 多少学生？ @ 白杨小学 学生
b = 红杉小学 > 多少学生？ @ 红杉小学 学生
c = "白杨小学" if a > b else "红杉小学"
result = {c} > 校长是谁？ @ {c} 校长

何芸当老师的那所学校，比榆树小学多多少学生？
# 何芸 > school > pupils; 榆树小学 > pupils; minus
a = 何芸 > 学校是哪个？ @ 何芸 学校
b = {a} > 多少学生？ @ {a} 学生
c = 榆树小学 > 多少学生？ @ 榆树小学 学生
result = b - c

罗敏的话剧演 3 场能坐多少观众？
# 罗敏 > play > seats a show > times 3
a = 罗敏 > 话剧是哪个？ @ 罗敏 话剧
b = {a} > 每场多少观众？ @ {a} 观众
result = 3 * b

孙禾带的那支球队，主场在哪个区？
# 孙禾 > team > ground > district
a = 孙禾 > 球队是哪个？ @ 孙禾 球队
b = {a} > 主场是哪个？ @ {a} 主场
result = {b} > 区是哪个？ @ {b} 区""",
}


def _call(line: re.Match[str]) -> str:
    question, words = (f'{"f" * ("{" in text)}"{text}"' for text in line.groups())
    return f" = ask({question}, search_wiki(words={words}))"


def _dialogue(written: str) -> Dialogue:
    examples = re.sub(" = (.*) @ (.*)", _call, written).split("\n\n")
    examples = [f"Request: {example}" for example in examples]
    (request, program), *others = (example.partition("\n")[::2] for example in examples)
    return [(f"{WIKI.strip()}\n{ASK}\n\n{request}", program), *others]


SEARCHES = {language: _dialogue(written) for language, written in _WRITTEN.items()}
