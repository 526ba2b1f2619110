"""The texts of the patterns that reason without tools, try again, or choose another pattern."""

DIRECT = "Give the answer alone, with no reasoning or explanation."
_THEN_ANSWER = 'End with a line that begins "Final Answer:" and gives only the answer.'
CHAIN_OF_THOUGHT = f"Think it through one step at a time, in writing. {_THEN_ANSWER}"
PLAN_AND_SOLVE = {
    "ps": "First say what the problem asks, and write a plan that divides it into steps. Then "
    f"follow your plan, one step at a time. {_THEN_ANSWER}",
    "ps+": "First say what the problem asks, list each variable that matters with its value, and "
    "write a complete plan. Then follow it one step at a time. Work out every intermediate result, "
    f"and check its arithmetic and that it makes sense before you go on. {_THEN_ANSWER}",
}

REASONING_MODULES = (
    "Restate the problem, and say exactly what is asked.",
    "List what is given, what is unknown, and the constraints.",
    "Break the problem into smaller ones.",
    "Go one step at a time, and write down each intermediate result.",
    "Solve a simpler version first.",
    "Work backwards from the goal.",
    "Turn the words into variables and equations.",
    "List the cases, and rule them out one by one.",
    "Look for a pattern, or a similar problem with a known solution.",
    "Trace the events in order, keeping track of what changes.",
    "Name the assumptions, and question each.",
    "Weigh the evidence for and against each option.",
    "Look for the causes behind the symptoms.",
    "See the problem as each party to it would.",
    "Think of several quite different solutions before choosing.",
    "Weigh the costs, risks and long-term effects.",
    "Design a test that would settle the question.",
    "Estimate the answer's size, and check the units.",
    "Look for a counterexample or an edge case.",
    "Check the result against every condition of the problem.",
)
SELECT = (
    "Choose the three to five reasoning modules that this request needs most. Reply with their "
    "numbers alone.\n{modules}"
)
ADAPT = "Rewrite each reasoning module in one line, so that it speaks of this very request."
COMPOSE = (
    "Turn the modules into a reasoning structure: one JSON object whose keys name the steps to "
    'take, in order, and whose values are all "". Reply with that JSON alone.'
)
FOLLOW_STRUCTURE = f"Fill in every value of the reasoning structure, in order. {_THEN_ANSWER}"

PROPOSE = (
    'Write up to {count} different ways to take the next single step, one a line, each after "- ". '
    "They are alternatives, not a sequence. Give each step's result in its line."
)
NEXT_STEP = "Write the choices for step {number} of {depth}."
SCORE = (
    'Reply with "Reason:" and one sentence, then "Score:" and a number from 0 (a step is wrong, or '
    "this cannot lead to the answer) to 10 (it surely does)."
)
FOLLOW_THOUGHTS = f"Check the steps that are given, and finish the work from them. {_THEN_ANSWER}"

VERDICT = 'Reply with "Reason:" and one or two sentences, then "Verdict:" and PASS or FAIL.'
LESSONS = "Lessons from earlier attempts:\n{lessons}"
LAST_ATTEMPT = "Your last answer was:\n{answer}\nIt was not accepted: {feedback}"
SIDE_EFFECTS = (
    "Earlier attempts made these calls, and their effects remain. Do not make one again unless you "
    "mean it to happen twice:\n{calls}"
)

ROUTES = {
    "direct": "no tool is needed, as every fact is given or is common knowledge",
    "react": "it needs exploring, as each step depends on what the last one finds; or in doubt",
    "rewoo": "all the tool calls can be foreseen, and are independent or only pass values on",
    "plan_execute": "the steps can be foreseen, but must run in order, change things or may fail",
    "hybrid": "a long task whose outline can be foreseen, but each part needs exploring",
}
ROUTE = (
    'Reply with "Reason:" and one short sentence, then "Pattern:" and one of these names:\n'
    + "\n".join(f"- {name}: {when}" for name, when in ROUTES.items())
)

ANSWER_WITHOUT_TOOLS = "Answer the user's request."
SCORE_THOUGHTS = "Judge how likely some first steps are to lead to the right answer."
