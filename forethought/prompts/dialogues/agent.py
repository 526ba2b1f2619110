"""An agent that answers a whole request."""

from forethought.prompts.dialogues.turns import Dialogue, calculate, finish, found, search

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
            "What would 3 tickets to Ivo Brandt's play cost?",
            search(
                "Route: Ivo Brandt > play > ticket price > times 3. Next: Ivo Brandt > which play?",
                "Ivo Brandt",
            ),
        ),
        (
            found("Ivo Brandt wrote Saltmarsh in 1998."),
            search("play = Saltmarsh. Next: Saltmarsh > what ticket price?", "Saltmarsh ticket"),
        ),
        (
            found("A ticket to Saltmarsh is 12.5 marks.", "A ticket to Fogbank is 9 marks."),
            calculate("ticket price = 12.5. Next: times 3.", "3 * 12.5"),
        ),
        ("Observation: 37.5", finish("The route is done.", "37.5 marks")),
        (
            "How many more pupils has the school where Una Holt teaches than Oak School?",
            search(
                "Route: Una Holt > school > pupils; Oak School > pupils; minus. "
                "Next: Una Holt > which school?",
                "Una Holt",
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
    "zh": [
        (
            "白杨小学和红杉小学，建校较早的那所，校长是谁？",
            search(
                "路线：白杨小学 > 建校; 红杉小学 > 建校; 较早 > 校长。"
                "下一步：白杨小学 > 哪年建校？",
                "白杨小学 建校",
            ),
        ),
        (
            found("白杨小学建于 1961 年。", "榆树小学建于 1890 年。"),
            search("白杨小学建校 = 1961。下一步：红杉小学 > 哪年建校？", "红杉小学 建校"),
        ),
        (
            found("红杉小学建于 1924 年。"),
            search(
                "红杉小学建校 = 1924，较早 = 红杉小学。下一步：红杉小学 > 校长是谁？",
                "红杉小学 校长",
            ),
        ),
        (found("红杉小学的校长是罗敏。"), finish("校长 = 罗敏。路线走完了。", "罗敏")),
        (
            "看周岚的话剧，3 张票要多少钱？",
            search("路线：周岚 > 话剧 > 票价 > 乘 3。下一步：周岚 > 话剧是哪个？", "周岚"),
        ),
        (
            found("周岚于 1998 年写了话剧盐沼。"),
            search("话剧 = 盐沼。下一步：盐沼 > 票价是多少？", "盐沼 票价"),
        ),
        (
            found("盐沼的票价是 12.5 元。", "雾堤的票价是 9 元。"),
            calculate("票价 = 12.5。下一步：乘 3。", "3 * 12.5"),
        ),
        ("Observation: 37.5", finish("路线走完了。", "37.5 元")),
        (
            "何芸任教的学校比橡树小学多多少学生？",
            search(
                "路线：何芸 > 学校 > 学生; 橡树小学 > 学生; 相减。下一步：何芸 > 学校是哪个？",
                "何芸",
            ),
        ),
        (
            found("何芸今年 41 岁，在杉木小学任教。"),
            search("学校 = 杉木小学。下一步：杉木小学 > 多少学生？", "杉木小学 学生"),
        ),
        (
            found("杉木小学有 640 名学生。", "海湾小学有 310 名学生。"),
            search("杉木小学学生 = 640。下一步：橡树小学 > 多少学生？", "橡树小学 学生"),
        ),
        (
            found("橡树小学有 275 名学生。"),
            calculate("橡树小学学生 = 275。下一步：相减。", "640 - 275"),
        ),
        ("Observation: 365", finish("路线走完了。", "多 365 名学生")),
    ],
}
