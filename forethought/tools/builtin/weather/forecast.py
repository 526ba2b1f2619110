"""The tool `weather`."""

from __future__ import annotations

import unicodedata
from typing import Annotated, Any, NotRequired

import httpx2 as httpx
from langchain_core.tools import BaseTool, ToolException, tool
from pydantic import Field, TypeAdapter
from typing_extensions import TypedDict

from forethought.errors import ConfigurationError
from forethought.tools.builtin import network
from forethought.tools.builtin.weather.places import Place, find_place, language_of
from forethought.tools.factories import require_seconds
from forethought.tools.options import tool_options

_SERVICE = "Open-Meteo"
_PLACE_CHARS = 200
_NOW = {
    "temperature_c": "temperature_2m",
    "feels_like_c": "apparent_temperature",
    "humidity_percent": "relative_humidity_2m",
    "wind_kmh": "wind_speed_10m",
}
_DAILY = {
    "min_c": "temperature_2m_min",
    "max_c": "temperature_2m_max",
    "precipitation_mm": "precipitation_sum",
    "precipitation_chance_percent": "precipitation_probability_max",
}
_DOUBT = "This may be a village. If another place was meant, ask by its English or pinyin name."
# The WMO weather codes that Open-Meteo gives, in English and Chinese.
_WORDS = {
    0: ("clear", "晴"),
    1: ("mainly clear", "晴间少云"),
    2: ("partly cloudy", "多云"),
    3: ("overcast", "阴"),
    45: ("fog", "雾"),
    48: ("freezing fog", "冻雾"),
    51: ("light drizzle", "小毛毛雨"),
    53: ("drizzle", "毛毛雨"),
    55: ("heavy drizzle", "大毛毛雨"),
    56: ("light freezing drizzle", "小冻毛毛雨"),
    57: ("heavy freezing drizzle", "大冻毛毛雨"),
    61: ("light rain", "小雨"),
    63: ("moderate rain", "中雨"),
    65: ("heavy rain", "大雨"),
    66: ("light freezing rain", "小冻雨"),
    67: ("heavy freezing rain", "大冻雨"),
    71: ("light snow", "小雪"),
    73: ("moderate snow", "中雪"),
    75: ("heavy snow", "大雪"),
    77: ("snow grains", "米雪"),
    80: ("light rain showers", "小阵雨"),
    81: ("rain showers", "阵雨"),
    82: ("violent rain showers", "强阵雨"),
    85: ("light snow showers", "小阵雪"),
    86: ("heavy snow showers", "强阵雪"),
    95: ("thunderstorm", "雷暴"),
    96: ("thunderstorm with light hail", "雷暴伴小冰雹"),
    99: ("thunderstorm with heavy hail", "雷暴伴大冰雹"),
}


class Day(TypedDict):
    date: str
    conditions: str
    min_c: float | None
    max_c: float | None
    precipitation_mm: float | None
    precipitation_chance_percent: float | None


class Weather(TypedDict):
    place: str
    local_time: str
    conditions: str
    temperature_c: float | None
    feels_like_c: float | None
    humidity_percent: float | None
    wind_kmh: float | None
    days: list[Day]
    note: NotRequired[str]


def create_weather(
    *,
    language: str = "en",
    timeout: float = 20,
    base_url: str | None = None,
    geocoding_url: str | None = None,
) -> BaseTool:
    """Make the tool `weather(place, days)`.

    Args:
        language: The language of names in Latin letters, such as "pl" to find Warszawa.
        timeout: Seconds for finding the place and its weather together.
        base_url: Where Open-Meteo's API is, in place of its own address.
        geocoding_url: Where its geocoder is. The default is `base_url`, if that is given.

    Returns:
        A read-only tool that gives the weather now and a forecast, from Open-Meteo.

    Example:
        >>> create_weather().invoke({"place": "Oslo", "days": 3})
    """
    require_seconds(timeout=timeout)
    if not (isinstance(language, str) and language.isalpha() and len(language) in (2, 3)):
        raise ConfigurationError(f"language must be a code such as 'en', not {language!r}.")
    forecasts = network.checked_base("base_url", base_url or "https://api.open-meteo.com")
    geocoder = network.checked_base(
        "geocoding_url", geocoding_url or base_url or "https://geocoding-api.open-meteo.com"
    )

    @tool
    def weather(place: str, days: Annotated[int, Field(ge=1, le=16)] = 2) -> Weather:
        """The weather now and for some days from today, in a town such as 'Paris, Texas'."""
        name = unicodedata.normalize("NFKC", place.encode("utf-8", "ignore").decode()).strip()
        if not 0 < len(name) <= _PLACE_CHARS:
            raise ToolException("place must be the name of one town, such as 'Oslo'.")
        spoken = language_of(name, language.lower())

        def look_up(client: httpx.Client) -> Weather:
            found = find_place(name, lambda *asked: _places(client, geocoder, spoken, *asked))
            return _forecast(client, forecasts, found, days, chinese=spoken == "zh")

        try:
            return network.with_client(timeout, _SERVICE, look_up)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise network.unexpected_reply(_SERVICE) from error

    return tool_options(read_only=True, timeout=timeout + network.GRACE_SECONDS)(weather)


def _ask(client: httpx.Client, url: str, params: dict[str, Any]) -> dict[str, Any]:
    return network.ask_json(
        client, _SERVICE, lambda _, body: str(body.get("reason") or ""), "GET", url, params=params
    )


def _places(
    client: httpx.Client, base: str, language: str, name: str, country: str | None
) -> list[Place]:
    params = {"name": name, "language": language, "count": 100}
    reply = _ask(
        client, f"{base}/v1/search", params | ({"countryCode": country} if country else {})
    )
    if reply.get("error"):
        raise network.unexpected_reply(_SERVICE)
    return [Place.model_validate(each) for each in reply.get("results") or ()]


def _forecast(
    client: httpx.Client, base: str, place: Place, days: int, *, chinese: bool
) -> Weather:
    params = {
        "latitude": place.latitude,
        "longitude": place.longitude,
        "current": ",".join(["weather_code", *_NOW.values()]),
        "daily": ",".join(["weather_code", *_DAILY.values()]),
        "timezone": "auto",
        "forecast_days": days,
    }
    reply = _ask(client, f"{base}/v1/forecast", params)
    now, daily = reply["current"], reply["daily"]

    def day(number: int) -> dict[str, Any]:
        values = {name: column[number] for name, column in daily.items()}
        return {"date": values["time"], **readings(values, _DAILY)}

    def readings(values: dict[str, Any], fields: dict[str, str]) -> dict[str, Any]:
        conditions = _in_words(values.get("weather_code"), chinese=chinese)
        return {"conditions": conditions, **{ours: values.get(fields[ours]) for ours in fields}}

    result = {
        "place": place.label,
        "local_time": now["time"],
        **readings(now, _NOW),
        "days": [day(number) for number in range(len(daily["time"]))],
        **({} if place.population else {"note": _DOUBT}),
    }
    return TypeAdapter(Weather).validate_python(result)


def _in_words(code: int | None, *, chinese: bool) -> str:
    if code is None:
        return "未知" if chinese else "unknown"
    return _WORDS.get(code, (f"WMO code {code}", f"WMO 代码 {code}"))[chinese]
