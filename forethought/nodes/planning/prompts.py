"""What the planner, the replanner, a goal step and the solver are told."""

from forethought.engine.prompts import CANNOT
from forethought.profiles.default import PlanFormat

REFERENCES = """\
- #E1 is step E1's result; #E1.name and #E1.items[0] are parts of a JSON result. For \
the plain text #E1, write {{'#'}}E1. Tools and code get results whole, but models see long ones cut.
- "for_each": "#E1.items" repeats a step for each #item of a list."""
ENDINGS = """\
- A model writes the answer from the results, unless "answer": "#E3" beside "steps" names it.
- To chat, refuse or ask the user for what is missing: {"steps": [], "reply": "..."}."""
MORE = (
    '- If you must see a result to plan on, as when its shape is unknown, stop there and add "more"'
    ': true beside "steps".'
)
PLAN = f"""\
Reply with one JSON object, {{"steps": [...]}}.
- A step with "tool" and "args" calls that tool.
- A step with only a "goal" has a model extract, judge or write, with no tools, from the \
request and the results that it names.
{REFERENCES}
{ENDINGS}"""
ANY_ORDER = (
    '- Steps run at the same time, ordered only by references and by "needs": ["E1"], not by '
    "their place in the list."
)
WRITTEN_ORDER = '- Steps run in order, unless one lists what it waits for: "needs": [] or ["E1"].'
PROVIDERS_TOOLS = '- The model of a "goal" step can by itself use: {names}.'
PLAN_LANGUAGE = "Write goals and search words in the request's language."
AFTER_FAILURE = (
    "A step failed. Write only the steps that remain, mending the cause or taking another way. "
    "They can refer to finished steps, which do not run again{form.repeats}. The next free id is "
    "{next_id}. If a check, a rule or a permission stopped the work, do not get around it. Then, "
    "or if nothing can be done, write {form.stop}"
)
REWRITE_PROGRAM = (
    "Rewrite an unfinished program whole. A change that it had made is not made again: the same "
    "call gives its recorded result."
)
FIRST_PART = "That plan was to be continued once its results were seen."
PLAN_ON = (
    "Write the next steps. They can refer to finished steps, which do not run again. The next "
    "free id is {next_id}. If the request is fulfilled or can be answered now, write {form.nothing}"
)
REVIEW = (
    "If the remaining steps still fit, write {form.keep} Otherwise write the steps that should "
    "remain. They can refer to finished steps, which do not run again. The next free id is "
    "{next_id}. If the request can be answered now, write {form.nothing}"
)
PLAN_REJECTED = "The user rejected that plan, and said: {message}\nWrite a new plan."
GOAL_STEP = (
    "Reply with the step's result alone, as it goes straight into later steps: a number as bare "
    f"digits, a name by itself, a list as JSON, a text in full. If it cannot be done, reply "
    f"{CANNOT} and why."
)
TAKING_OVER = (
    "A plan for this request broke down, and you take over. Use what it found, do not repeat a "
    "call that was done, and take another way than the one that failed.\n{results}"
)
ALREADY_DONE = "These steps have been taken. Use their results, and repeat none.\n{results}"

PLAN_EXAMPLE = {
    "en": r"""Request: How many pupils has the school that Ivo Brandt heads?
{"steps": [{"id": "E1", "tool": "lookup", "args": {"query": "Ivo Brandt"}},
{"id": "E2", "goal": "From #E1, give the name of Ivo Brandt's school"},
{"id": "E3", "tool": "lookup", "args": {"query": "#E2 pupils"}}]}

Request: Water the dry beds in house B, unless it is closed.
{"steps": [{"id": "E1", "tool": "get_house", "args": {"name": "B"}},
{"id": "E2", "code": "dry = [b['id'] for b in beds(house=E1['id']) if b['moisture'] < 20]\n"""
    r"""if E1['closed']:\n    result = 'closed'\nelse:\n"""
    r"""    result = {'watered': [water(bed=b) for b in dry]}"}]}""",
    "zh": r"""Request: 周岚任校长的学校有多少学生？
{"steps": [{"id": "E1", "tool": "lookup", "args": {"query": "周岚"}},
{"id": "E2", "goal": "从 #E1 中给出周岚所在学校的名称"},
{"id": "E3", "tool": "lookup", "args": {"query": "#E2 学生"}}]}

Request: 给二号温室里缺水的苗床浇水，温室关闭就不浇。
{"steps": [{"id": "E1", "tool": "get_house", "args": {"name": "二号"}},
{"id": "E2", "code": "dry = [b['id'] for b in beds(house=E1['id']) if b['moisture'] < 20]\n"""
    r"""if E1['closed']:\n    result = '温室已关闭'\nelse:\n"""
    r"""    result = {'已浇水': [water(bed=b) for b in dry]}"}]}""",
}


UNORDERED_STEPS = PlanFormat("steps", f"{PLAN}\n{ANY_ORDER}", PLAN_EXAMPLE)
ORDERED_STEPS = PlanFormat("steps", f"{PLAN}\n{MORE}\n{WRITTEN_ORDER}", PLAN_EXAMPLE)
