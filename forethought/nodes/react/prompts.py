"""What an agent and its reviewer are told. A small model answers in its example's language."""

NATIVE_PROTOCOL = "With every tool call, first write your thought: one short sentence on why."
NO_THOUGHTS = "Write no thoughts or explanations: only tool calls, and at last the answer."
TEXT_PROTOCOL = """\
To use a tool, write this and stop; the user sends the Observation:
Thought: what you know and what you need next
Action: the tool's name
Action Input: its arguments as JSON
When you have the answer, write:
Thought: why you are done
Final Answer: the answer"""
STEP_AGENT = (
    "When you have your step's result, give it alone as your answer. If the step cannot be done, "
    "call {fail_tool}."
)
REPEATING = (
    "You are repeating calls that you have already made, with the same results. If you have "
    "what the request asks for, give your final answer now. If not, try something different."
)
WRITE_NOTE = "In at most three sentences, tell the agent what to check again, and what remains."
REFLECTION = "A reviewer's note after your round {after_round}: {note}"
CLOSING = (
    "You must stop now ({reason}), and can use no more tools. Give your best final answer from "
    "what you have. If that is not enough, say what is missing."
)
REVIEW_PROGRESS = (
    "Review an agent's work on a request. Is it still working on what was asked? Does any result "
    "look wrong, contradict another, or concern something else? Does it rely on a guess?"
)

AGENT_EXAMPLE = {
    "en": """\
Request: How many more pupils has the school that Ivo Brandt heads than Elm School?
Thought: I need to know which school Ivo Brandt heads.
Action: lookup
Action Input: {"query": "Ivo Brandt"}
Observation: Ivo Brandt heads Fir School.
Thought: Now I need the pupils of Fir School.
Action: lookup
Action Input: {"query": "Fir School pupils"}
Observation: Fir School has 640 pupils.
Thought: Now I need the pupils of Elm School.
Action: lookup
Action Input: {"query": "Elm School pupils"}
Observation: Elm School has 275 pupils.
Thought: I have both numbers, and must calculate.
Action: calculator
Action Input: {"expression": "640 - 275"}
Observation: 365
Thought: That is the answer.
Final Answer: Fir School has 365 more pupils.

Request: What do 8 desks weigh?
Thought: The weight of a desk is not given, so I look it up.
Action: lookup
Action Input: {"query": "desk weight"}""",
    "zh": """\
Request: 周岚任校长的学校比榆树小学多多少学生？
Thought: 先查周岚是哪所学校的校长。
Action: lookup
Action Input: {"query": "周岚"}
Observation: 周岚是杉木小学的校长。
Thought: 再查杉木小学的学生人数。
Action: lookup
Action Input: {"query": "杉木小学 学生"}
Observation: 杉木小学有 640 名学生。
Thought: 再查榆树小学的学生人数。
Action: lookup
Action Input: {"query": "榆树小学 学生"}
Observation: 榆树小学有 275 名学生。
Thought: 两个数都有了，需要计算。
Action: calculator
Action Input: {"expression": "640 - 275"}
Observation: 365
Thought: 可以回答了。
Final Answer: 杉木小学多 365 名学生。

Request: 8 张课桌有多重？
Thought: 题目没有给出一张课桌的重量，先查。
Action: lookup
Action Input: {"query": "课桌 重量"}""",
}
STEP_AGENT_EXAMPLE = {
    "en": """\
Your step: Find the number of pupils of Fir School
Thought: I must look that up.
Action: lookup
Action Input: {"query": "Fir School pupils"}
Observation: Fir School has 640 pupils.
Thought: That is all that my step asks for.
Final Answer: 640""",
    "zh": """\
Your step: 查出杉木小学的学生人数
Thought: 需要查一下。
Action: lookup
Action Input: {"query": "杉木小学 学生"}
Observation: 杉木小学有 640 名学生。
Thought: 这一步只要这个数。
Final Answer: 640""",
}
