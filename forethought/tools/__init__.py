"""The door to a tool, and the built-in tools. Private: import them from `forethought`."""

from forethought.tools.builtin.calculator import calculator as calculator
from forethought.tools.current_call import call_key as call_key
from forethought.tools.options import tool_options as tool_options
