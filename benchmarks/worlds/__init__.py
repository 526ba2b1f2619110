"""Eight model-written worlds of tools that read and write, each with 12 requests.

Prompts are tuned on `TUNE` alone. `FROZEN` was written apart from the prompts, and is never edited.
"""

from benchmarks.worlds import bank, clinic, helpdesk, home, hosting, rooms, school, shop

TUNE = (shop.WORLD, rooms.WORLD, clinic.WORLD, helpdesk.WORLD, bank.WORLD, hosting.WORLD)
FROZEN = (school.WORLD, home.WORLD)
