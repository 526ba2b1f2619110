"""How a model is asked: its examples, the form of its plans, and the constraints on its replies."""

from forethought.profiles.default import Profile
from forethought.profiles.small.profile import Small

PROFILES: dict[str, type[Profile]] = {"default": Profile, "small": Small}
