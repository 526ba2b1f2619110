"""The local model's examples. It copies earlier turns far more closely than a system message.

`lookup` stands for the user's search tool. Every name and fact is made up.
"""

from forethought.prompts.dialogues.agent import AGENT as AGENT
from forethought.prompts.dialogues.plans import GOAL_OUTLINE as GOAL_OUTLINE
from forethought.prompts.dialogues.plans import OUTLINE as OUTLINE
from forethought.prompts.dialogues.routes import ROUTER as ROUTER
from forethought.prompts.dialogues.steps import GOAL_STEP as GOAL_STEP
from forethought.prompts.dialogues.steps import STEP_AGENT as STEP_AGENT
from forethought.prompts.dialogues.turns import Dialogue as Dialogue

NOTICE = "The conversation begins with examples, whose facts are made up."
