import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forethought import is_right
from forethought.comparison.scoring.grader import read_verdict
from forethought.comparison.scoring.rule import verdict_on
from forethought.comparison.scoring.verdict import Verdict

MORE = "How many more passengers does the Marigold carry than the Kestrel?"
CARRY = "How many passengers does the Marigold carry?"
TICKETS = "What do 3 adult tickets and 2 child tickets cost together?"
TRIPS = "How many passengers can Priya Anand's ferry carry in 6 trips?"
WHO = "Who is the captain of the ferry that sails to Gull Island?"
WHICH = "Which carries more, the Marigold or the Kestrel?"
TEA = "云杉茶园和白鹭茶园每年一共产茶多少公斤？"
DEARER = "松烟红茶每盒比雾芽绿茶贵多少元？"
TEA_WHICH = "青岚茶园和白鹭茶园哪个产量更高？"
OPTIONS = "Which city?\n\nA. Riga\nB. Oslo\nC. Bern"
TAX = "The total comes to 90 dollars, including 15 dollars of tax"

SPELLINGS = [
    ("1200", ["1,200", "1200.0", "$1200", "１２００", "１，２００", "It is $1,200.00.", "1 200", "1.2k", "USD1200", "1.200,00 €", "one thousand two hundred", "twelve hundred", "一千二百", "一千二", "共1200元", "**1,200**", r"\boxed{1{,}200}", "1.2e3", '{"total": 1200}']),
    ("$1,200", ["1200", "1200 dollars"]),
    ("125", ["a hundred and twenty-five", "一百二十五", "125kg", "- 125", "1. The answer is 125."]),
    ("105", ["一百零五", "one hundred five"]),
    ("-5", ["−5", "It is -5 °C.", "minus five degrees", "零下5度", "负五", "-$5", "5 degrees below zero", "气温是-5度", "10 - 15 = -5"]),
    ("25%", ["25 percent", "25", "0.25", "百分之二十五", "２５％"]),
    ("0.25", ["25%", ".25", "1/4", "0,25", "zero point two five", "零点二五"]),
    ("12000", ["1.2万", "一万二千", "1万2千", "1万2", "12 thousand", "1万2000"]),
    ("3500万", ["35,000,000", "三千五百万", "35 million"]),
    ("120000000", ["1.2亿", "一亿两千万", "1亿2000万"]),
    ("3.33", ["3.3333333"]),
    ("0.3", ["0.30000000000000004"]),
    ("1", ["One.", "There is one ferry.", "只有一个。"]),
    ("180 minutes", ["180", "180 min", "3 hours (180 minutes)", "180 minutes, or 3 hours", "180分钟"]),
    ("Six and two make 6 + 2 = 8.\n#### 8", ["8"]),
]  # fmt: skip

RIGHT = [
    (MORE, "125", "The Marigold carries 340 and the Kestrel 215, so 125 more."),
    (MORE, "125", "125 more passengers than the Kestrel's 215"),
    (MORE, "125", "The Marigold carries 340, 125 more than the Kestrel."),
    (MORE, "125", "The Marigold carries 125 more passengers (340 vs 215)."),
    (MORE, "125", "125. The Marigold carries 340 and the Kestrel 215."),
    (MORE, "125", "It carries 125 more passengers. The Kestrel carries 215."),
    (MORE, "125", "340 - 215 = 125"),
    (MORE, "125", "340 minus 215 is 125."),
    (MORE, "125", "It is 125, because the Marigold carries 340, and the Kestrel carries 215."),
    (MORE, "125", "Since the Marigold carries 340 and the Kestrel 215, the difference is 125."),
    (MORE, "125", "- Marigold: 340\n- Kestrel: 215\n- Difference: 125"),
    (MORE, "125", "It is 125, not 120."),
    (MORE, "125", "Not 120 but 125."),
    (MORE, "125", "The Marigold carries 340 passengers, which is 125 more than the Kestrel's 215 passengers."),
    (MORE, "125", "The Marigold's 340 exceeds the Kestrel's 215 by 125."),
    (MORE, "125", "The Marigold carries 125 more passengers than the Kestrel: 340 compared to 215."),
    (MORE, "125", "The Marigold (340 passengers) carries 125 more than the Kestrel (215 passengers) [1]."),
    (MORE, "125", "From E1 and E2, it is 125. Let me know if you need more on these two ferries."),
    (MORE, "125", "At first I got 120. Correction: it is 125."),
    (CARRY, "340", "The Marigold carries 340 passengers, while the Kestrel carries 215."),
    (CARRY, "340", "The Marigold carries up to 340 passengers and was built in 1998."),
    (MORE, "125", "The Marigold carries 125 more passengers than the Kestrel, about 58% more."),
    (MORE, "125", "### Answer\n125\n\n### Working\nMarigold: 340\nKestrel: 215"),
    (MORE, "125", "To find the answer:\n1. The Marigold carries 340.\n2. The Kestrel carries 215.\n3. The difference is 125."),
    (MORE, "125", '{"answer": 125, "confidence": 0.9}'),
    (DEARER, "27", "贵27元，约高出40%。"),
    ("By what percentage did it rise?", "25", "It rose from 80 to 100, a 25% increase."),
    ("What does the order cost?", "96", "The total cost is $96 for 8 items."),
    ("How many are left?", "18", "She has 18 eggs left after selling 6."),
    ("What is the average?", "45.5", "The average of 48 and 43 is 45.5."),
    ("", "-3", "It is \u20113°C."),
    ("", "yes", "Yes it is open."),
    ("How many minutes does it take?", "95", "It takes 1 hour and 35 minutes, or 95 minutes."),
    (WHO, "Tomas Wren", "The captain is Tomas Wren. So if you sail on Monday, you will meet him."),
    (CARRY, "340", "The Marigold carries 340 passengers, making it the largest of the 4 ferries."),
    (CARRY, "340", "The Marigold, not the Kestrel, carries 340."),
    (TICKETS, "54", "3 adult tickets and 2 child tickets cost $54."),
    (TICKETS, "54", "It costs $54 for 3 adults and 2 children."),
    (TICKETS, "54", "Adults: 3 × $14 = $42\nChildren: 2 × $6 = $12\nTotal: $42 + $12 = $54"),
    (TICKETS, "54", "The total is $54. Adults cost 3 × 14 = 42 and children 2 × 6 = 12."),
    (TICKETS, "54", "They cost $54: $42 for the adults and $12 for the children."),
    (TICKETS, "54", "They cost 54, at 14 per adult and 6 per child."),
    (TICKETS, "54", "They cost 54: 3 × 14 = 42 and 2 × 6 = 12."),
    (TICKETS, "45", "The total is 90 because 48 + 42 = 90.\nThe average is 45 because 90 / 2 = 45."),
    (MORE, "125", "340 - 215 = 125 more. Check: 215 + 125 = 340."),
    ("", "1200", "In 2024, 1200 people came, as of 3 May."),
    ("When was it built?", "1969", "It was built on July 20, 1969."),
    (TRIPS, "768", "Priya Anand's ferry carries 128 passengers. In 6 trips it takes 768."),
    (TRIPS, "768", "It can carry 768 passengers in 6 trips, with 128 passengers per trip."),
    ("Ann has 10 apples and eats 5. How many are left?", "5", "10 - 5 = 5, so 5 apples are left."),
    ("Which is larger, 340 or 215?", "340", "340 is larger than 215."),
    (TEA, "1815", "一共 1,815 公斤。"),
    (TEA, "1815", "云杉茶园产1275公斤，白鹭茶园产540公斤，一共1815公斤。"),
    (TEA, "1815", "两个茶园一共产1815公斤，其中云杉1275公斤，白鹭540公斤。"),
    (TEA, "1815", "1275公斤加540公斤等于1815公斤"),
    (DEARER, "27", "松烟红茶每盒95元，雾芽绿茶每盒68元，贵27元。"),
    (DEARER, "27", "松烟红茶（95元）比雾芽绿茶（68元）贵二十七元。"),
    (DEARER, "27", "松烟红茶95元比雾芽绿茶的68元贵27元"),
    (WHO, "Tomas Wren", "The captain is TOMAS  WREN."),
    (WHO, "Tomas Wren", "Tomás Wren's ferry, the Kestrel, sails there."),
    (WHO, "Tomas Wren", "The ferry is the Kestrel and Tomas Wren is its captain."),
    (WHO, "Tomas Wren", "The ferry that sails to Gull Island is the Kestrel, and its captain is Tomas Wren."),
    (WHO, "Tomas Wren", "It is Tomas Wren, not Priya Anand."),
    (WHO, "Tomas Wren", "Ferry: Kestrel\nCaptain: Tomas Wren"),
    (WHO, "Tomas Wren", "Tomas Wren. You could also ask at the harbour."),
    ("", "Paris", "Yes, Paris, France."),
    ("", "The Kestrel", "It is Kestrel."),
    ("", "red, green and blue", "They are red, green, blue."),
    ("", "2024-03-05", "It left on 2024-03-05."),
    ("", "B", "The answer is (B)."),
    ("", "yes", "Yes, it does."),
    ("", "否", "不是，它更小。"),
    ("", "007", "The code is 007."),
    (WHICH, "Marigold", "The Marigold carries more than the Kestrel."),
    (WHICH, "Marigold", "The Kestrel carries 215 and the Marigold 340, so the Marigold."),
    (WHICH, "Marigold", "The Marigold. It carries 340, and the Kestrel 215."),
    ("谁负责青岚茶园？", "沈若溪", "青岚茶园的负责人是沈若溪。"),
    ("谁负责青岚茶园？", "沈若溪", "根据资料，沈若溪，负责青岚茶园。"),
    ("", "三星堆", "是三星堆。"),
    ("", "北京", "公司位于北京。"),
    (TEA_WHICH, "青岚茶园", "青岚茶园比白鹭茶园产量更高。"),
    (TEA_WHICH, "青岚茶园", "青岚茶园与白鹭茶园相比产量更高。"),
    (TEA_WHICH, "青岚茶园", "白鹭茶园的产量低于青岚茶园。"),
    (TEA_WHICH, "白鹭茶园", "青岚茶园和白鹭茶园中产量更高的是白鹭茶园。"),
    (WHICH, "Marigold", "The Kestrel carries fewer than the Marigold."),
    (WHICH, "Marigold", "The Marigold does. The Kestrel is smaller."),
    (WHICH, "Marigold", "The Marigold carries more: 340, while the Kestrel carries fewer, 215."),
    ("Which is faster, the Marigold or the Kestrel?", "Kestrel", "The Kestrel takes less time than the Marigold."),
    ("Which is more affordable, Oslo or Riga?", "Riga", "Riga is cheaper than Oslo."),
    (TEA_WHICH, "白鹭茶园", "青岚茶园产500公斤，白鹭茶园产540公斤，所以白鹭茶园更高。"),
]  # fmt: skip

WRONG = [
    *[("", "12", text) for text in ("120", "It is 112.", "12.5", "1,012", "-12", "12,000", "12万", "B12", "12:30", "2024-12-05", "twelve hundred", "一百二十", "")],
    *[(MORE, "125", text) for text in (
        "120, 125, 130", "100, 110, 125", "125, 130, 135", "120 or 125", "125 or 120", "It could be 120, or maybe 125 more.",
        "Maybe 125. Maybe 130.", "Between 120 and 125.", "120-125", "120 to 125 more", "- 120\n- 125", "1. 120 passengers\n2. 125 passengers",
        "It is 120. It is 125.", "Answer: 120. Answer: 125.", "Option A: 120. Option B: 125.", "120 121 122 123 124 125", "可能是120，也可能是125。",
        "120、125", "120或125", "It is not 125.", "It isn't 125; it is 130.", "125 is wrong.", "不是125。", "More than 125.", "The answer is 125, 130 or 135.",
        "I cannot tell whether it is 125.", "The Marigold carries 125 and the Kestrel 100, so 25 more.", "125 + 10 = 135",
        "First I got 125, then added 10 to get 135.", "It is 125. No wait, it is not 125.", "125 or so, but the answer is 130.",
        "I could not finish this request: it reached the limit max_iterations.\n\nResults so far:\n- calculator: 125")],
    (MORE, "340", "The Marigold carries 340 and the Kestrel 215, so 125 more."),
    (MORE, "215", "125 more passengers than the Kestrel's 215"),
    (TICKETS, "54", "The total is 54, and after the discount you pay 50."),
    (TICKETS, "54", "The total is 54. With tax it is 60."),
    (TICKETS, "54", "The total is 54; 54 - 4 = 50."),
    (MORE, "58", "The Marigold carries 125 more passengers than the Kestrel, about 58% more."),
    ("What does the order cost?", "8", "The total cost is $96 for 8 items."),
    (TICKETS, "3", "3 adult tickets and 2 child tickets cost $54."),
    (TRIPS, "128", "It carries 128 passengers, so 768 in 6 trips."),
    (TEA, "540", "云杉茶园产1275公斤，白鹭茶园产540公斤，一共1815公斤。"),
    (TEA, "1", "一共1815公斤。"),
    ("", "5", "It is -5."),
    ("", "-5", "10 - 5"),
    ("", "25%", "0.25%"),
    ("", "5 km", "5 miles"),
    ("", "1", "No one knows."),
    ("", "007", "7"),
    ("", "12 March", "12 April"),
    *[(WHO, "Tomas Wren", text) for text in (
        "Tomas Wrenn", "Tomas", "It is not Tomas Wren.", "Tomas Wren is not the captain.", "Tomas Wren or Priya Anand", "Either Priya Anand or Tomas Wren.",
        "Priya Anand, Tomas Wren, Lena Holt", "The captains are Lena Holt, Priya Anand and Tomas Wren.", "- Tomas Wren\n- Priya Anand",
        "Maybe Tomas Wren, maybe Priya Anand.", "Tomas Wren sails the Kestrel, but the answer is Priya Anand.",
        "Tomas Wren retired, so it is Priya Anand.", "I don't know if it is Tomas Wren.")],
    ("", "Ann", "Annabel"),
    ("", "red", "red, green, blue"),
    ("", "Paris", "London Paris Berlin Madrid Rome Oslo"),
    ("", "Paris", 'I considered ["London", "Paris", "Rome"]'),
    ("", "14", "12 apples, 13 pears, 14 plums"),
    ("", "12", "It is 10, or perhaps it is really something like the number 12."),
    ("", "C++", "C#"),
    ("", "A", "A ferry does, so B."),
    ("", "no", "I have no idea."),
    ("", "yes", "Yes, no, maybe."),
    ("", "是", "不是。"),
    (WHICH, "Marigold", "The Kestrel carries more than the Marigold."),
    (WHICH, "Marigold", "The Marigold carries 340 and the Kestrel 415, so the Kestrel."),
    (WHICH, "Marigold", WHICH),
    (WHICH, "Marigold", "The Marigold carries fewer passengers than the Kestrel."),
    (WHICH, "Marigold", "The Kestrel carries more. The Marigold is smaller."),
    (WHICH, "Marigold", "I don't have information about the Marigold."),
    *[(WHICH, name, "I would need more information about the Marigold and the Kestrel to answer.") for name in ("Marigold", "Kestrel")],
    *[(TEA_WHICH, "青岚茶园", text) for text in (
        "青岚茶园比白鹭茶园产量更低。", "青岚茶园的产量低于白鹭茶园。", "青岚茶园和白鹭茶园中产量更高的是白鹭茶园。", "要比较青岚茶园和白鹭茶园的产量，需要更多信息。")],
    (TEA_WHICH, "白鹭茶园", "抱歉，我没有关于青岚茶园和白鹭茶园的产量数据。"),
    (WHO, "Tomas Wren", "Tomas Wren is no longer the captain; Priya Anand is."),
    (TEA, "1", "请提供一个具体的名称。"),
    ("", "沈若溪", "不是沈若溪。"),
    ("", "沈若溪", "沈若溪、陆知远、林清和"),
    ("", "沈若溪", "可能是沈若溪或者陆知远。"),
    ("", "北京", "北京，上海，广州"),
    (TEA_WHICH, "白鹭茶园", "青岚茶园比白鹭茶园产量更高。"),
]  # fmt: skip


@pytest.mark.parametrize(("expected", "answers"), SPELLINGS)
def test_a_number_in_any_spelling(expected, answers):
    assert [answer for answer in answers if not is_right(answer, expected)] == []


def test_the_result_is_found_among_givens_and_working():
    assert [text for question, expected, text in RIGHT if not is_right(text, expected, question)] == []  # fmt: skip


def test_a_mere_mention_is_not_right():
    assert [text for question, expected, text in WRONG if is_right(text, expected, question)] == []


def test_most_right_answers_are_sure():
    sure = [verdict_on(text, expected, question).sure for question, expected, text in RIGHT]
    assert sum(sure) >= 0.85 * len(sure)


@pytest.mark.parametrize(
    ("question", "answer", "values"),
    [
        ("What does it cost?", TAX, [90, 15]),
        ("一共多少钱？", "总价是90元，含税15元。", [90, 15]),
        ("How much is the tax?", "The tax is $15 on a $75 bill, for a total of $90.", [15, 75, 90]),
        ("How many does she have?", "She had 20 and ate 5. She has 15.", [20, 5, 15]),
        ("Ann has 2 brothers. How old is she?", "Ann is 12 and her brother is 24.", [12, 24]),
        ("One seats 340, one 215. And the first?", "It seats 340, the other 215.", [340, 215]),
        (WHO, "Tomas Wren or Priya Anand", ["Tomas Wren", "Priya Anand"]),
        ("Is it open?", "Yes. No.", ["yes", "no"]),
        ("What does it cost?", "It is 90 dollars plus 5 dollars of postage.", [90, 5]),
        ("I have $100. What do 3 books cost?", "They cost 90, so you have 10 left.", [90, 10]),
        *[(OPTIONS, hedge, ["A", "C"]) for hedge in ("A, C", "A and C", "A/C", "Answer: A，C")],
        (OPTIONS, "It is B, because Riga (A) is in Latvia.", ["A", "B"]),
        ("Which city?", "It is New York.", ["York"]),
        ("Which cities?", "Answer: Oslo, Riga, Bern", ["Riga, Oslo, Bern"]),
        ("Who is his wife?", "The captain is Tomas Wren. His wife is Lena Holt.", ["Tomas Wren"]),
        ("他的妻子是谁？", "船长是沈若溪。他的妻子是林清和。", ["沈若溪"]),
    ],
)
def test_rival_values_are_unsure_and_any_other_is_wrong(question, answer, values):
    assert [value for value in values if verdict_on(answer, value, question).sure] == []
    assert verdict_on(answer, 77, question) is Verdict.WRONG


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        *[(text, "B", "A") for text in ("b", "B. Oslo", "Option B fits.", "I think it is B.")],
        ("The answer is A because it lies in Latvia.", "A", "B"),
        ("A city in Norway, so B.", "B", "A"),
        ("Answer: B\n\nOption A is in Latvia.", "B", "C"),
        *[(text, "AC", "AB") for text in ("A, C", "CA", "A and C", "A. Riga\nC. Bern")],
        ("42. That is what the notes say.", 42, 4),
        ("The answer is 90. So you save 10.", 90, 10),
    ],
)
def test_letters_and_a_bare_labelled_number_are_sure(answer, right, wrong):
    assert verdict_on(answer, right, OPTIONS) is Verdict.RIGHT
    assert verdict_on(answer, wrong, OPTIONS) is Verdict.WRONG


def test_is_right_goes_by_the_wording_among_rivals():
    assert is_right(TAX, 90) and not is_right(TAX, 15)


@pytest.mark.parametrize(
    "label", ["Answer: ", "Gull Canal is old.\n\n**Final answer:** ", "The answer is ", "答案是"]
)
@pytest.mark.parametrize(
    "text",
    ["A. J. Berg", "Lena Holt, Priya Anand and Tomas Wren", "Tern Canal", "To be or not to be", "Maybe Baby", "I don't know",
     "The Answer Is No", "Who? Me", "张三、李四和王五", ">=", "?", "3 to 5", "no", "Vitamin A", "A"],
)  # fmt: skip
def test_exactly_the_expected_text_after_a_label_is_right(label, text):
    for end in ("", ".\n\nIt is in the notes."):
        assert verdict_on(label + text + end, text, "Gull Canal or Tern Canal?") is Verdict.RIGHT


@pytest.mark.parametrize(
    ("answer", "other"),
    [
        ("The answer is Tern Canal", "Gull Canal"),
        ("Answer: Lena Holt, Priya Anand and Tomas Wren", "Lena Holt"),
        ("Answer: Paris. Or maybe Rome.", "Paris"),
        ("Answer: Paris.\nThat was wrong. Answer: Rome.", "Paris"),
        ("Answer:\nParis\nRome\nOslo", "Paris"),
        ("Answer: Vitamin B", "Vitamin A"),
        ("The answer is 5. Wait, I miscounted: it is 7.", "5"),
    ],
)
def test_a_label_passes_nothing_else(answer, other):
    assert not is_right(answer, other, "Gull Canal or Tern Canal?")


def test_each_expected_answer_is_right_for_itself():
    expected = {row[0] for row in SPELLINGS[:-1]} | {row[1] for row in RIGHT + WRONG}
    assert [text for text in expected if not is_right(text, text)] == []


@given(st.lists(st.integers(0, 99), min_size=3, max_size=8, unique=True), st.data())
def test_no_member_of_a_list_is_right(numbers, data):
    joiner = data.draw(st.sampled_from([", ", " or ", "、", "\n", "; ", " and "]))
    answer = joiner.join(map(str, numbers))
    assert not any(is_right(answer, number) for number in numbers)


PIECES = st.sampled_from([*"0123456789 ,.-/%e()=\n万十零两点负分之和或", "one ", "a ", "hundred ", "point ", "or ", "A", "answer: "])  # fmt: skip


@settings(max_examples=150)
@given(*[st.lists(PIECES, max_size=size).map("".join) for size in (25, 4, 10)])
def test_any_text_gets_a_verdict(answer, expected, question):
    assert is_right(answer, expected, question) in (True, False)


@pytest.mark.parametrize(
    ("verdict", "replies"),
    [
        (True, ["CORRECT", "**Correct.** Nothing is wrong.", "yes", '{"correct": true}', "正确"]),
        (False, ["INCORRECT", "That is not correct.", '{"correct": false}', "不正确", "No."]),
        (False, ["One part is correct.\nVerdict: INCORRECT"]),
        (None, ["", "Hard to say.", "It may be correct or incorrect."]),
    ],
)
def test_a_judges_verdict_is_read(verdict, replies):
    assert [read_verdict(reply) for reply in replies] == [verdict] * len(replies)


@pytest.mark.parametrize("word", ["可以", "有", "需要", "支持", "合格", "通过", "refundable"])
def test_a_word_with_its_negation_is_the_opposite(word):
    denials = ["It is non-"] if word.isascii() else ["不", "没", "它未", "它不能"]
    assert not any(is_right(f"{denial}{word}.", word) for denial in denials)
    assert is_right(f"{word}.", word) and is_right("它在南非开普敦。", "开普敦")


@pytest.mark.parametrize(
    ("question", "answer", "right", "wrong"),
    [
        ("销售额是多少万元？", "销售额为120万元。", "120", "12"),
        ("销售额是多少元？", "销售额为120万元。", "1200000", "120"),
        ("What were sales, in millions?", "Sales were $4.5 million.", "4.5", "4500"),
        ("增长率是多少？", "销售额下降了12%。", "-12%", "-2%"),
        ("What was the growth?", "Revenue fell by 12%.", "-12%", "-1.2%"),
        ("How cold was it?", "It fell to 5 degrees.", "5", "-5"),
        ("When does it leave?", "It leaves at 9:30.", "09:30:00", "9:30:15"),
        ("When does it leave?", "At 2:30 p.m. today.", "14:30", "2:30"),
    ],
)
def test_a_scale_a_fall_and_a_time_of_day(question, answer, right, wrong):
    assert is_right(answer, right, question) and not is_right(answer, wrong, question)


def test_a_date_in_any_spelling_that_has_one_reading():
    same = ["2024-03-15", "2024/3/15", "15.03.2024", "3/15/2024", "15 Mar 2024", "March 15th, 2024", "2024年3月15日"]  # fmt: skip
    assert [(a, b) for a in same for b in same if not is_right(f"It opened on {a}.", b)] == []
    assert not any(is_right(text, "2024-03-04") for text in (*same, "03/04/2024", "04/03/2024"))
    assert not is_right("15 March 2024 or 16 March 2024", "2024-03-15")
