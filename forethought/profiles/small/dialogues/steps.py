"""One step of a plan, done by an agent or in one call."""

from forethought.profiles.small.dialogues.turns import (
    Dialogue,
    calculate,
    finish,
    found,
    passages,
    search,
)

STEP_AGENT: Dialogue = {
    "en": [
        ("Your step: Ivo Brandt > which play?", search("Look.", "Ivo Brandt play")),
        (
            found("Authors: Ivo Brandt wrote Saltmarsh in 1998."),
            finish("Ivo Brandt wrote Saltmarsh.", "Saltmarsh"),
        ),
        ("Your step: Una Holt > how many pupils?", search("Look.", "Una Holt pupils")),
        (
            found("Una Holt heads Fir School.", "Fir School has 52 classes and 1,640 pupils."),
            finish("Fir School has 1,640 pupils.", "1640"),
        ),
        (
            "Your step: Which is older, Ash School (1961) or Yew School (1924)?",
            finish("1924 < 1961.", "Yew School"),
        ),
        ("Your step: Calculate 640 - 275", calculate("Calculate.", "640 - 275")),
        ("Observation: 365", finish("Found.", "365")),
    ],
    "zh": [
        ("Your step: 周岚 > 话剧是哪个？", search("查。", "周岚 话剧")),
        (found("编剧: 盐沼的编剧是周岚，写于 1998 年。"), finish("周岚写了盐沼。", "盐沼")),
        ("Your step: 何芸 > 多少学生？", search("查。", "何芸 学生")),
        (
            found("杉木小学的校长是何芸。", "杉木小学有 52 个班，1640 名学生。"),
            finish("杉木小学有 1640 名学生。", "1640"),
        ),
        (
            "Your step: 白杨小学（1961）和红杉小学（1924），哪所建校较早？",
            finish("1924 < 1961。", "红杉小学"),
        ),
        ("Your step: 计算 640 - 275", calculate("算。", "640 - 275")),
        ("Observation: 365", finish("有了。", "365")),
    ],
}


def _reading(question: str, *texts: str) -> str:
    return f"#E1:\n{passages(*texts)}\n\nYour step: From #E1, answer: {question}"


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
                "Mia Roth > how many pupils?",
                "Mia Roth teaches at Bay School.",
                "Bay School has 52 classes and 1,640 pupils.",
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
                "校长: 白杨小学的校长是何芸。",
                "校长: 杉木小学的校长是周岚，2019 年上任。",
            ),
            "杉木小学",
        ),
        (
            _reading(
                "罗敏 > 多少学生？",
                "罗敏在海湾小学任教。",
                "海湾小学有 52 个班，1640 名学生。",
            ),
            "1640",
        ),
        ("Your step: 松木椅（63.5）和桦木凳（48），哪一样更轻？", "桦木凳"),
        ("Your step: 橡树小学（920）和红杉小学（415），哪所学生较多？", "橡树小学"),
    ],
}
