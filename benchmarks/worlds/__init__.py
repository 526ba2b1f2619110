"""Four model-written worlds of tools that read and write, each with 12 requests.

Prompts are tuned on `TUNE` alone. `FROZEN` was fixed before tuning, and is never edited.
"""

from benchmarks.worlds import clinic, helpdesk, rooms, shop

TUNE = (shop.WORLD, rooms.WORLD)
FROZEN = (clinic.WORLD, helpdesk.WORLD)
