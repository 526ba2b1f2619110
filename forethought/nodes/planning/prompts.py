"""What the planner, the replanner, a goal step and the solver are told."""

from forethought.engine.prompts import CANNOT
from forethought.profiles.default import PlanFormat

PLAN = """\
Reply with one JSON object, {"steps": [...]}.
- A step with "tool" and "args" calls that tool.
- #E1 stands for step E1's whole result; #E1.name and #E1.items[0] for parts of a JSON result.
- For the plain text #E1, write {{'#'}}E1.
- A step with only a "goal" is done by a model that reads the results it names. Use one to pick \
one name or one number out of a text.
- "for_each": "#E1.items" repeats a step for each #item of a list.
- "answer": "#E3" beside "steps" gives that result as the answer.
- If no step is needed, write {"steps": []}."""
ANY_ORDER = (
    '- Steps run at the same time, ordered only by references and by "needs": ["E1"], not by '
    "their place in the list."
)
WRITTEN_ORDER = '- Steps run in order, unless one lists what it waits for: "needs": [] or ["E1"].'
PLAN_LANGUAGE = "Write goals and search words in the request's language."
AFTER_FAILURE = (
    "A step failed. Write only the steps that remain, taking another way than the one that "
    "failed. They can refer to finished steps, which do not run again{form.repeats}. The next "
    "free id is {next_id}. If nothing can be done, write {form.nothing}"
)
REVIEW = (
    "If the remaining steps still fit, write {form.keep} Otherwise write the steps that should "
    "remain. They can refer to finished steps, which do not run again. The next free id is "
    "{next_id}. If the request can be answered now, write {form.nothing}"
)
PLAN_REJECTED = "The user rejected that plan, and said: {message}\nWrite a new plan."
GOAL_STEP = (
    "Reply with the step's result alone, as it goes straight into later steps: a number as bare "
    f"digits, a name by itself, a list as JSON. If it cannot be done, reply {CANNOT} and why."
)
TAKING_OVER = (
    "A plan for this request broke down, and you take over. Use what it found, do not repeat a "
    "call that was done, and take another way than the one that failed.\n{results}"
)
ALREADY_DONE = "These steps have been taken. Use their results, and repeat none.\n{results}"

PLAN_EXAMPLE = {
    "en": """\
Request: How many pupils has the school that Ivo Brandt heads?
{"steps": [\
{"id": "E1", "tool": "lookup", "args": {"query": "Ivo Brandt"}}, \
{"id": "E2", "goal": "From #E1, give the name of Ivo Brandt's school"}, \
{"id": "E3", "tool": "lookup", "args": {"query": "#E2 pupils"}}]}

Request: How much more do 8 desks weigh than a piano?
{"steps": [\
{"id": "E1", "tool": "lookup", "args": {"query": "desk weight"}}, \
{"id": "E2", "goal": "From #E1, give the weight of one desk as a number"}, \
{"id": "E3", "tool": "lookup", "args": {"query": "piano weight"}}, \
{"id": "E4", "goal": "From #E3, give the weight of a piano as a number"}, \
{"id": "E5", "tool": "calculator", "args": {"expression": "8 * #E2 - #E4"}}]}""",
    "zh": """\
Request: 周岚任校长的学校有多少学生？
{"steps": [\
{"id": "E1", "tool": "lookup", "args": {"query": "周岚"}}, \
{"id": "E2", "goal": "从 #E1 中给出周岚所在学校的名称"}, \
{"id": "E3", "tool": "lookup", "args": {"query": "#E2 学生"}}]}

Request: 8 张课桌比一架钢琴重多少？
{"steps": [\
{"id": "E1", "tool": "lookup", "args": {"query": "课桌 重量"}}, \
{"id": "E2", "goal": "从 #E1 中给出一张课桌的重量，只要数字"}, \
{"id": "E3", "tool": "lookup", "args": {"query": "钢琴 重量"}}, \
{"id": "E4", "goal": "从 #E3 中给出一架钢琴的重量，只要数字"}, \
{"id": "E5", "tool": "calculator", "args": {"expression": "8 * #E2 - #E4"}}]}""",
}


UNORDERED_STEPS = PlanFormat("steps", f"{PLAN}\n{ANY_ORDER}", PLAN_EXAMPLE)
ORDERED_STEPS = PlanFormat("steps", f"{PLAN}\n{WRITTEN_ORDER}", PLAN_EXAMPLE)
