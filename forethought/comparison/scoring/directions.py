"""Which way a comparison points: `B has fewer` answers `Which has more?` with the other one."""

from __future__ import annotations

from forethought.comparison.scoring.wording import pattern, words


def _side(english: str, chinese: str) -> str:
    # These characters are parts of many other words, such as 多少, 大约 and 小时.
    sign = f"(?<!多)(?:{chinese})"
    return words(english, rf"(?<=[更较最]){sign}|{sign}(?=[于了出?。,]| ?\d|$)")


def _scale(up: tuple[str, str], down: tuple[str, str]) -> str:
    return f"(?P<up>{_side(*up)})|{_side(*down)}"


# Only words of one scale are opposites: what is `faster` takes `less` time.
_SCALES = [
    pattern(_scale(up, down))
    for up, down in (
        (
            ("more|most|(?:larg|bigg|high|great|long|tall|heavi|dear)e(?:r|st)", "[多高大长重贵]"),
            ("less|least|(?:few|small|low|short|light|cheap)e(?:r|st)", "[少低小短轻]|便宜"),
        ),
        (("(?:old|earli)e(?:r|st)", "早"), ("(?:young|new|lat)e(?:r|st)", "晚")),
        (("(?:fast|quick)e(?:r|st)", "快"), ("slowe(?:r|st)", "慢")),
        (("(?:warm|hott)e(?:r|st)", "[暖热]"), ("(?:cold|cool)e(?:r|st)", "冷")),
        (("f[au]rthe(?:r|st)", "远"), ("(?:near|clos)e(?:r|st)", "近")),
    )
]
# `is more affordable` is about no amount, and may mean `cheaper`.
_QUALITY = pattern(r"\b(?:is|are|was|were)(?: the)? (?:more|most|less|least) (?!expensive|costly)")


def is_opposite(question: str, clause: str) -> bool:
    for scale in _SCALES:
        asked, said = (
            {bool(found["up"]) for found in scale.finditer(_QUALITY.sub("", text))}
            for text in (question, clause)
        )
        if asked and said:
            return not asked & said
    return False
