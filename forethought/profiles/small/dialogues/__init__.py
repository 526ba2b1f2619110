"""A small model's examples. It copies earlier turns far more closely than a system message.

`lookup` stands for the user's search tool. Every name and fact is made up.
"""

from forethought.profiles.small.dialogues.agent import AGENT as AGENT
from forethought.profiles.small.dialogues.plans import CALCULATE as CALCULATE
from forethought.profiles.small.dialogues.plans import GOAL_OUTLINE as GOAL_OUTLINE
from forethought.profiles.small.dialogues.plans import OUTLINE as OUTLINE
from forethought.profiles.small.dialogues.plans import with_small_talk as with_small_talk
from forethought.profiles.small.dialogues.routes import ROUTER as ROUTER
from forethought.profiles.small.dialogues.steps import GOAL_STEP as GOAL_STEP
from forethought.profiles.small.dialogues.steps import STEP_AGENT as STEP_AGENT
from forethought.profiles.small.dialogues.turns import Dialogue as Dialogue

PLAIN_WORDS = (
    "是不的了在有和与或从为对中各每共总一两三个些这那哪里谁什么怎样如何多少几吗"
    "比较更最大小高低长短早晚贵价格钱数量年月日名字加减乘除以相计算查找写到"
)
"""The Chinese that the model may write beyond what it has been told."""
NOTICE = "The conversation begins with examples, whose facts are made up."
