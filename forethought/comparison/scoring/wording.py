"""The words that both rules go by, in English and Chinese, and how a text is cut up."""

from __future__ import annotations

import re
import unicodedata

HAN = "\u3040-\u30ff\u3400-\u9fff"

Span = tuple[int, int]


def words(english: str, chinese: str) -> str:
    """A pattern for either language. `\\b` would not do, since a Han character is a letter."""
    return rf"(?:(?<![a-z])(?:{english})(?![a-z])|{chinese})"


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


CONCLUSION = pattern(
    words(
        "so(?! far)|therefore|thus|hence|finally|overall|in (?:conclusion|short|summary)",
        "所以|因此|因而|于是|综上|可见|最终|最后",
    )
)
COMPARISON = pattern(
    words(
        r"more|fewer|less|extra|additional|most|least|difference|gap|exceeds?|[a-z]+er(?= than)"
        "|(?:long|short|larg|small|bigg|high|low|cheap|fast|slow|old|young|heavi|light|tall|great"
        "|earli|lat|cold|warm|farth|furth|clos|near|new)e(?:r|st)",
        r"多(?!少)|(?<![多至])少|更|较|最(?![终后])|贵|便宜|差|比|高出|超出",
    )
)
HEDGE = pattern(
    words(
        "maybe|perhaps|possibly|possible|possibilit[a-z]+|either|alternatively|candidates?"
        "|guess(?:es)?|(?:could|might|may)(?: also| well)? be",
        "可能|也许|或许|候选|要么",
    )
)
OR = words("or|nor", "或者|或是|或|还是")
REASON = pattern(words("because|since|given that|whereas|while", "因为|由于|其中"))
DENIED_BEFORE = pattern(
    words(
        r"(?:not(?! only)|never|cannot|neither|nor|[a-z]+n't)(?: [a-z]+)?"
        r"(?: (?:be|to|equal|exactly|really|the|a|in|at|by|of|called|named|captain))*"
        r"|rather than|instead of|other than|except|unlike",
        "不是|并非|而非|不等于|不为|不叫|不在|不到|不会是|不可能是|不应该?是|没有|除了"
        # 非 also ends 南非.
        "|[不没未](?:能|可以?|再|太|需要|予)?|无|(?:^|[是为于])非|(?<![a-z])non-?",
    )
    + r"[\s$€£¥\"'“‘「]*$"
)
DENIED_AFTER = pattern(
    r"^[\s\"'”’」]*(?:[a-z]+ )??(?:(?:is|was|would be) (?:wrong|incorrect|a mistake)"
    r"|(?:is|was)(?: not|n't| no longer) (?:the|correct|right|it)\b)"
    rf"|^[{HAN}]{{0,2}}?(?:是错|不对|不正确|不是|并非)|^\s*\?\s*(?:no\b|不)"
)
DOUBT = pattern(
    words(
        "whether|unsure|unclear|doubt|(?:not|[a-z]+n't|cannot|unable to)(?: able to)? "
        "(?:know|think|believe|sure|certain|find|tell|say|determine|confirm|verify|calculate)"
        "|(?:no|(?:not|[a-z]+n't) have|need|lack|without)(?: [a-z]+){0,2} "
        "(?:information|data|details|access)",
        "是否|不确定|不知道|不清楚|无法|找不到|没有?找到|未找到|未能|没有关于|请提供",
    )
)

_MARKER = pattern(
    r"(?<![a-z])(?<!find the )(?<!get the )(?<!calculate the )(?<!determine the )"
    r"(?:final answer|answer)(?: is| would be|\s*[:=])[\s:]*"
    r"|(?m:^(?:#+ )?(?:(?:final )?answer|答案)\n+)"
    r"|答案(?:是|为|\s*:)[\s:]*|(?<![回问])答\s*:\s*|^####\s*(?=[-$\d])|\n(?:####|A:)\s*(?=[-$\d,./]+\s*$)"
)
_SENTENCE_END = re.compile(
    r"(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bSt)(?<!\bMrs)(?<!\bvs)\.(?=\s|$)|[!?;。\n]"
)
_CLAUSE_END = pattern(
    rf"(?-i:{_SENTENCE_END.pattern})|,(?!\d)|(?<!\d),|[—()]|"
    + words("(?<!hundred )(?<!thousand )and|but", "但是|但|而(?!非)")
    + rf"|(?={REASON.pattern}|{CONCLUSION.pattern})"
)
_LATEX = {r"\times": "×", r"\cdot": "×", r"\div": "÷", r"\approx": "≈", "{,}": ",", r"\,": ""}
_SAME = str.maketrans({**dict.fromkeys("−–‐", "-"), "’": "'", "⁄": "/", "\u200b": None, "\r": None})


def tidy(text: str) -> str:
    """One spelling of each character, and no Markdown or LaTeX."""
    # A Chinese comma separates thousands only where it can hardly separate two numbers.
    text = re.sub(r"((?<!\d)\d\d?|[０-９])，(?=\d{3}(?!\d))", r"\1,", text).replace("，", ", ")
    text = re.sub(r"[²³]", "", text)
    text = re.sub(r"\b(?:[A-Z]\.){2,}", lambda acronym: acronym[0].replace(".", ""), text)
    text = unicodedata.normalize("NFKC", re.sub(r"(?<=\d)(?=[¼½¾])", " ", text)).translate(_SAME)
    for command, sign in _LATEX.items():
        text = text.replace(command, sign)
    text = re.sub(r"\\(?:text|textbf|mathbf|mathrm)\{([^{}]*)\}", r"\1", text)
    text = re.sub(r"\\d?frac\{([^{}]*)\}\{([^{}]*)\}", r"\1/\2", text)
    text = re.sub(r"\\boxed\{([^{}]*)\}", r"answer: \1", text)
    text = re.sub(r"\\[()\[\]]|\\(?=[$%])|\*\*|__|`", "", text)
    item = r"\d{1,2}[.)]" if re.search(r"\n[ \t]*2[.)] ", text) else "•"  # else `42.` is an answer
    text = re.sub(rf"(?m)^[ \t]*(?:[-*•]|{item})[ \t]+(?=\S)", "", text)
    return re.sub(r"[^\S\n]+", " ", text).strip()


def stated_answers(text: str) -> list[Span]:
    """What follows each `Answer:` or the like, to the end of its sentence."""
    return [
        (found.end(), sentence_at(text, found.end())[1])
        for found in _MARKER.finditer(text)
        if found.end() < len(text)
    ]


def sentence_at(text: str, position: int) -> Span:
    return _between(_SENTENCE_END, text, position)


def clause_at(text: str, position: int) -> Span:
    return _between(_CLAUSE_END, text, position)


def _between(ends: re.Pattern[str], text: str, position: int) -> Span:
    start = max(position - 400, 0)  # bounds the work on a text with no punctuation
    for found in ends.finditer(text, start, position + 400):
        if found.start() > position or found.start() == position < found.end():
            return start, found.start()
        start = min(found.end(), position)
    return start, min(len(text), position + 400)


def is_denied(text: str, span: Span) -> bool:
    before = text[clause_at(text, span[0])[0] : span[0]]
    after = text[span[1] : span[1] + 60]
    return bool(DENIED_BEFORE.search(before) or DOUBT.search(before) or DENIED_AFTER.search(after))
