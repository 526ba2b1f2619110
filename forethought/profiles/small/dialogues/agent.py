"""An agent that answers a whole request."""

from forethought.profiles.small.dialogues.turns import Dialogue, calculate, finish, found, search

AGENT: Dialogue = {
    "en": [
        (
            "Who heads the older of Ash School and Yew School?",
            search(
                "Route: Ash School > founded; Yew School > founded; older > head. "
                "Next: Ash School > founded when?",
                "Ash School founded",
            ),
        ),
        (
            found("Ash School was founded in 1961.", "Elm School was founded in 1890."),
            search(
                "Ash School founded = 1961. Next: Yew School > founded when?", "Yew School founded"
            ),
        ),
        (
            found("Yew School was founded in 1924."),
            search(
                "Yew School founded = 1924, so older = Yew School. Next: Yew School > which head?",
                "Yew School head",
            ),
        ),
        (
            found("Mia Roth heads Yew School."),
            finish("head = Mia Roth. The route is done.", "Mia Roth"),
        ),
        (
            "Which is dearer, 3 tickets to Ivo Brandt's play or 4 tickets to Fogbank?",
            search(
                "Route: Ivo Brandt > play > ticket price > times 3; "
                "Fogbank > ticket price > times 4; dearer. Next: Ivo Brandt > which play?",
                "Ivo Brandt play",
            ),
        ),
        (
            found("Plays > Authors: Ivo Brandt wrote Saltmarsh in 1998."),
            search("play = Saltmarsh. Next: Saltmarsh > what ticket price?", "Saltmarsh ticket"),
        ),
        (
            found("A ticket to Saltmarsh is 12.5 marks.", "A ticket to Driftwood is 15 marks."),
            calculate("ticket price = 12.5. Next: times 3.", "3 * 12.5"),
        ),
        (
            "Observation: 37.5",
            search("Saltmarsh total = 37.5. Next: Fogbank > what ticket price?", "Fogbank ticket"),
        ),
        (
            found("A ticket to Fogbank is 9 marks."),
            calculate("ticket price = 9. Next: times 4.", "4 * 9"),
        ),
        (
            "Observation: 36",
            finish(
                "Fogbank total = 36. 37.5 > 36, so dearer = Saltmarsh.", "The Saltmarsh tickets"
            ),
        ),
        (
            "How many more pupils has the school where Una Holt teaches than Oak School?",
            search(
                "Route: Una Holt > school > pupils; Oak School > pupils; minus. "
                "Next: Una Holt > which school?",
                "Una Holt school",
            ),
        ),
        (
            found("Una Holt, aged 41, teaches at Fir School."),
            search("school = Fir School. Next: Fir School > how many pupils?", "Fir School pupils"),
        ),
        (
            found("Fir School has 640 pupils.", "Bay School has 310 pupils."),
            search(
                "Fir School pupils = 640. Next: Oak School > how many pupils?", "Oak School pupils"
            ),
        ),
        (
            found("Oak School has 275 pupils."),
            calculate("Oak School pupils = 275. Next: minus.", "640 - 275"),
        ),
        ("Observation: 365", finish("The route is done.", "365 more pupils")),
    ],
    # The model keeps to a route far better in English.
    "zh": [
        (
            "白杨小学和红杉小学，建校较早的那所，校长是谁？",
            search(
                "Route: 白杨小学 > founded; 红杉小学 > founded; older > head. "
                "Next: 白杨小学 > 哪年建校？",
                "白杨小学 建校",
            ),
        ),
        (
            found("白杨小学建于 1961 年。", "榆树小学建于 1890 年。"),
            search("白杨小学 founded = 1961. Next: 红杉小学 > 哪年建校？", "红杉小学 建校"),
        ),
        (
            found("红杉小学建于 1924 年。"),
            search(
                "红杉小学 founded = 1924, so older = 红杉小学. Next: 红杉小学 > 校长是谁？",
                "红杉小学 校长",
            ),
        ),
        (found("红杉小学的校长是罗敏。"), finish("head = 罗敏. The route is done.", "罗敏")),
        (
            "3 张周岚的话剧的票和 4 张雾堤的票，哪一样更贵？",
            search(
                "Route: 周岚 > play > ticket price > times 3; 雾堤 > ticket price > times 4; "
                "dearer. Next: 周岚 > 话剧是哪个？",
                "周岚 话剧",
            ),
        ),
        (
            found("编剧: 盐沼的编剧是周岚，写于 1998 年。"),
            search("周岚的话剧是盐沼。Next: 盐沼 > 票价是多少？", "盐沼 票价"),
        ),
        (
            found("盐沼的票价是 12.5 元。", "浮木的票价是 15 元。"),
            calculate("ticket price = 12.5. Next: times 3.", "3 * 12.5"),
        ),
        (
            "Observation: 37.5",
            search("盐沼 total = 37.5. Next: 雾堤 > 票价是多少？", "雾堤 票价"),
        ),
        (found("雾堤的票价是 9 元。"), calculate("ticket price = 9. Next: times 4.", "4 * 9")),
        (
            "Observation: 36",
            finish("雾堤 total = 36. 37.5 > 36, so dearer = 盐沼.", "盐沼的票更贵"),
        ),
        (
            "何芸任教的学校比橡树小学多多少学生？",
            search(
                "Route: 何芸 > school > pupils; 橡树小学 > pupils; minus. "
                "Next: 何芸 > 学校是哪个？",
                "何芸 学校",
            ),
        ),
        (
            found("教师: 杉木小学的教师是何芸，今年 41 岁。"),
            search("何芸的学校是杉木小学。Next: 杉木小学 > 多少学生？", "杉木小学 学生"),
        ),
        (
            found("杉木小学有 640 名学生。", "海湾小学有 310 名学生。"),
            search("杉木小学 pupils = 640. Next: 橡树小学 > 多少学生？", "橡树小学 学生"),
        ),
        (
            found("橡树小学有 275 名学生。"),
            calculate("橡树小学 pupils = 275. Next: minus.", "640 - 275"),
        ),
        ("Observation: 365", finish("The route is done.", "多 365 名学生")),
    ],
}
