"""From what a person calls a place to one that Open-Meteo's geocoder knows."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache

from langchain_core.tools import ToolException
from pydantic import BaseModel

from forethought.tools.builtin.weather.known_cities import KNOWN_CITIES

_SCRIPTS = {
    **{"HIRAGANA": "ja", "KATAKANA": "ja", "HANGUL": "ko", "CJK": "zh", "CYRILLIC": "ru"},
    **{"GREEK": "el", "ARABIC": "ar", "HEBREW": "he", "THAI": "th", "DEVANAGARI": "hi"},
}
_RANK = "特别行政区|特別行政區|自治区|自治州|地区|新区|省|市|县|縣|区|區|镇"
_ENDING = re.compile(f"(?<=..)(?:{_RANK})$")
_RANKED_PART = re.compile(f".{{2,}}?(?:(?:{_RANK})|$)")
_AREA_ENDING = re.compile(r"(?<=..)州$")
_NAMED_IN_ERRORS = 4


class Place(BaseModel):
    """The geocoder leaves out what is empty or zero, even a coordinate."""

    name: str
    latitude: float = 0
    longitude: float = 0
    population: int | None = None
    country_code: str | None = None
    country: str | None = None
    admin1: str | None = None
    admin2: str | None = None
    admin3: str | None = None

    @property
    def label(self) -> str:
        return ", ".join(dict.fromkeys(filter(None, (self.name, self.admin1, self.country))))

    def is_in(self, area: str) -> bool:
        wanted = _AREA_ENDING.sub("", _plain(area))
        own = [
            _plain(name) for name in (self.admin1, self.admin2, self.admin3, self.country) if name
        ]
        if wanted.isascii():
            whole_words = any(f" {wanted} " in f" {name} " for name in own)
            return whole_words or wanted == _plain(self.country_code or "")
        return any(name.startswith(wanted) or wanted.startswith(name) for name in own)


Search = Callable[[str, str | None], list[Place]]
"""The geocoder's places for a name and, if given, a country code."""


def language_of(text: str, default: str) -> str:
    """The geocoder finds a translated name only when it is asked in that language."""
    scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in text}
    return next((code for script, code in _SCRIPTS.items() if script in scripts), default)


def find_place(text: str, search: Search) -> Place:
    """Raises `ToolException` rather than take a namesake outside the area that `text` names."""
    search = cache(search)
    parts = [part.strip() for part in re.split("[,、·]", text) if part.strip()]
    chinese = language_of(text, "") == "zh"
    elsewhere: list[Place] = []
    for name, areas in _chinese_readings(parts) if chinese else _readings(parts):
        # The geocoder knows an area's abbreviations, but takes only one, and no county.
        if areas and not chinese:
            narrowed = search(f"{name}, {areas[0]}", None)
            if narrowed:
                return max(narrowed, key=lambda place: sum(map(place.is_in, areas[1:])))
        places = _chinese_places(name, search) if chinese else search(name, None)
        if inside := [place for place in places if not areas or place.is_in(areas[0])]:
            return inside[0]
        elsewhere = elsewhere or places
    labels = list(dict.fromkeys(place.label for place in elsewhere))[:_NAMED_IN_ERRORS]
    raise ToolException(
        f"No place matches {text!r}. Give only its name, in English or pinyin, or as "
        "'name, country', or give a larger town nearby."
        + (f" Similar places: {'; '.join(labels)}." if labels else "")
    )


def _readings(parts: list[str]) -> Iterator[tuple[str, list[str]]]:
    """A name with the areas that it is in, the nearest first."""
    if parts:
        yield parts[0], parts[1:]
    words = parts[0].split() if len(parts) == 1 else []
    for cut in range(len(words) - 1, max(0, len(words) - 3), -1):  # Paris Texas
        yield " ".join(words[:cut]), [" ".join(words[cut:])]


def _chinese_readings(parts: list[str]) -> Iterator[tuple[str, list[str]]]:
    """The larger area comes first, unless a model writes it the English way."""
    words = " ".join(parts).split()
    if len(words) > 1:
        yield words[0], words[1:]
        yield words[-1], words[-2::-1]
        return
    yield words[0], []
    whole = re.sub("^中[国國](?=..)", "", words[0])
    *areas, name = _RANKED_PART.findall(whole) or [whole]  # 浙江省杭州市
    yield name, areas[::-1]
    for cut in range(2, min(5, len(_ENDING.sub("", name)) - 1)):  # 浙江杭州
        yield name[cut:], [name[:cut]]


def _chinese_places(name: str, search: Search) -> list[Place]:
    """Two characters are matched exactly, so 佛山 finds villages and only 佛山市 the city."""
    bare = _ENDING.sub("", name)
    spellings = [name] if name != bare and not name.endswith("市") else [f"{bare}市"]
    places = [place for spelling in (*spellings, bare) for place in search(spelling, None)]
    places.sort(key=lambda place: place.population or 0, reverse=True)
    if name != bare:  # 长沙县 is not the larger 长沙
        places.sort(key=lambda place: not (place.name == name and place.population))
    known = KNOWN_CITIES.get(name.removesuffix("市"))
    return [*search(*known)[:1], *places] if known else places


def _plain(name: str) -> str:
    letters = unicodedata.normalize("NFKD", _ENDING.sub("", name).casefold())
    return "".join(each for each in letters if not unicodedata.combining(each) and each != ".")
