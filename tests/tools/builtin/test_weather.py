import pytest
from langchain_core.tools import ToolException
from pydantic import ValidationError

from forethought import ConfigurationError, TransientToolError, create_rewoo, create_weather
from forethought.testing import ScriptedModel
from tests.helpers import plan, results, run, step
from tests.website import Drip, Reply

# Name, Chinese name, population, country code, and the areas in English and in Chinese.
PLACES = [
    ("Paris", "巴黎", 2_100_000, "FR", "France/Île-de-France", "法国/法兰西岛"),
    ("Paris", None, 25_000, "US", "United States/Texas/Lamar", "美国/德克萨斯州"),
    ("Paris", None, 10_000, "US", "United States/Tennessee/Henry", "美国/田纳西州"),
    ("Beijing", "北京", 0, "CN", "China/Chongqing", "中国/重庆市"),
    ("Beijing", "北京市", 18_000_000, "CN", "China/Beijing", "中国/北京市"),
    ("Foshan", "佛山", 0, "CN", "China/Yunnan", "中国/云南"),
    ("Foshan", "佛山市", 9_000_000, "CN", "China/Guangdong", "中国/广东"),
    ("Hangzhou", "杭州", 9_000_000, "CN", "China/Zhejiang", "中国/浙江"),
    ("Chaoyang", "朝阳市", 400_000, "CN", "China/Liaoning", "中国/辽宁"),
    ("Chaoyang", "朝阳", 0, "CN", "China/Beijing", "中国/北京市"),
    ("Dongjing", "东京", 0, "CN", "China/Jiangsu", "中国/江苏"),
    ("Tokyo", "東京", 9_000_000, "JP", "Japan/Tokyo", "日本/东京都"),
    ("Greenwich", None, 30_000, "GB", "United Kingdom/England", "英国/英格兰"),
]
ABBREVIATIONS = {"TX": "Texas", "USA": "United States"}


def geocoder(request):
    """As documented: two characters match exactly, more as a prefix, and one area may follow."""
    name, _, area = (part.strip() for part in request.query["name"].partition(","))
    chinese, found = request.query["language"] == "zh", []
    for number, (english, local, people, code, *areas) in enumerate(PLACES):
        country, *admins = areas[chinese].split("/")
        names = [english, local] if chinese and local else [english]
        named = any(n == name or (len(name) > 2 and n.startswith(name)) for n in names)
        inside = ABBREVIATIONS.get(area, area) in ("", code, country, admins[0])
        if named and inside and request.query.get("countryCode", code) == code:
            place = {"name": names[-1], "latitude": number, "country_code": code}
            place |= {"longitude": english != "Greenwich" and 2.5, "population": people}
            place |= {"country": country, **{f"admin{n}": a for n, a in enumerate(admins, 1)}}
            found.append({key: value for key, value in place.items() if value})
    found.sort(key=lambda place: -place.get("population", 0))
    return {"generationtime_ms": 0.5, **({"results": found} if found else {})}


def forecast(request):
    now = {"time": "2026-05-01T09:15", "interval": 900, "weather_code": 61, "temperature_2m": 12.5}
    now |= {"apparent_temperature": 10.1, "relative_humidity_2m": 80, "wind_speed_10m": 14.0}
    daily = {
        "time": ["2026-05-01", "2026-05-02", "2026-05-03"],
        "weather_code": [0, None, 4],
        "temperature_2m_min": [8.0, None, 7.0],
        "temperature_2m_max": [15.0, 16.0, 17.0],
        "precipitation_sum": [1.5, 0.0, 0.0],
        "precipitation_probability_max": [70, None, 5],
    }
    days = int(request.query["forecast_days"])
    return {
        "current": {key: now[key] for key in ["time", *request.query["current"].split(",")]},
        "daily": {key: daily[key][:days] for key in ["time", *request.query["daily"].split(",")]},
    }


@pytest.fixture
def weather(site):
    site.pages.update({"/v1/search": geocoder, "/v1/forecast": forecast})
    return create_weather(base_url=site.url + "/")


def test_the_result_names_its_place_and_units(weather, site):
    assert weather.invoke({"place": "Paris", "days": 1}) == {
        "place": "Paris, Île-de-France, France",
        "local_time": "2026-05-01T09:15",
        "conditions": "light rain",
        **{"temperature_c": 12.5, "feels_like_c": 10.1, "humidity_percent": 80, "wind_kmh": 14},
        "days": [
            {"date": "2026-05-01", "conditions": "clear", "min_c": 8, "max_c": 15}
            | {"precipitation_mm": 1.5, "precipitation_chance_percent": 70}
        ],
    }
    assert site.requests[-1].query["timezone"] == "auto"


def test_gaps_and_unknown_codes_are_not_made_up(weather):
    _, gap, odd = weather.invoke({"place": "Greenwich", "days": 3})["days"]
    assert (gap["conditions"], gap["min_c"], odd["conditions"]) == ("unknown", None, "WMO code 4")


@pytest.mark.parametrize(
    ("label", "spellings"),
    [
        ("Paris, Texas, United States", "Paris, Texas|Paris,TX|Paris, TX, USA|Paris Texas"),
        ("Paris, Tennessee, United States", "Paris, Henry|Paris, USA, Tennessee"),
        ("北京市, 中国", "北京|北京市|中国北京|北京，中国|中国 北京"),
        ("佛山市, 广东, 中国", "佛山|佛山市|广东佛山"),
        ("杭州, 浙江, 中国", "杭州市|浙江杭州|浙江省杭州市|中国浙江省杭州市|杭州, 浙江省"),
        ("朝阳市, 辽宁, 中国", "朝阳|辽宁朝阳"),
        ("朝阳, 北京市, 中国", "北京市朝阳区|北京朝阳|北京 朝阳区"),
        ("東京, 东京都, 日本", "东京|日本东京"),
        ("巴黎, 法兰西岛, 法国", "巴黎|法国巴黎"),
    ],
)
def test_the_place_that_was_meant_is_found(weather, label, spellings):
    found = {name: weather.invoke(name)["place"] for name in spellings.split("|")}
    assert found == dict.fromkeys(found, label)


def test_a_chinese_name_is_answered_in_chinese_and_a_village_with_a_doubt(weather):
    city, village = weather.invoke("佛山"), weather.invoke("云南佛山")
    assert city["conditions"] == "小雨" and "note" not in city and "pinyin" in village["note"]


@pytest.mark.parametrize(
    ("place", "words"),
    [
        *((name, "No place matches") for name in ("Atlantis", "京", ",", "中国", "市", "无此地方")),
        ("Paris, Peru", "Similar places: Paris, Île-de-France, France; Paris, Texas"),
        ("四川杭州", "Similar places: 杭州, 浙江"),
        (" ", "name of one town"),
    ],
)
def test_no_other_place_is_passed_off(weather, site, place, words):
    with pytest.raises(ToolException, match=words):
        weather.invoke(place)
    assert not any("forecast" in request.target for request in site.requests)


@pytest.mark.parametrize("path", ["/v1/search", "/v1/forecast"])
@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (Reply({"error": True, "reason": "Bad value"}, 400), ToolException, "400: Bad value"),
        (Reply({"error": True, "reason": "Limit"}, 429), TransientToolError, "429: Limit"),
        (Reply("<h1>Down</h1>", 502), TransientToolError, "502"),
        (None, TransientToolError, "connection"),
        (Reply("<h1>Sign in to the network</h1>"), ToolException, "documented"),
        ({"results": [1], "current": [], "daily": None}, ToolException, "documented"),
    ],
)
def test_the_services_failures(weather, site, path, reply, kind, words):
    site.pages[path] = reply
    with pytest.raises(kind, match=words):
        weather.invoke("Paris")


def test_a_slow_service_is_given_up(site):
    site.pages["/v1/search"] = Drip(b"HTTP/1.0 200 OK\r\n\r\n")
    with pytest.raises(TransientToolError, match="within"):
        create_weather(base_url=site.url, timeout=0.1).invoke("Paris")


def test_wrong_options_and_arguments_are_named(weather):
    for options in ({"timeout": 0}, {"base_url": "a.test"}, {"language": "English"}):
        with pytest.raises(ConfigurationError, match=next(iter(options))):
            create_weather(**options)
    with pytest.raises(ValidationError, match="16"):
        weather.invoke({"place": "Paris", "days": 17})


def test_a_planner_is_told_the_fields_and_a_passing_fault_is_retried(weather, site, mode):
    site.pages["/v1/forecast"] = [Reply(status=503), forecast]

    def echo(value: float) -> float:
        return value

    steps = step(1, "weather", place="杭州"), step(2, "echo", value="#E1.days[1].max_c")
    model = ScriptedModel([plan(*steps), "Done"])
    assert results(run(create_rewoo(model, [weather, echo]), way=mode))["E2"] == 16
    assert "max_c" in model.requests[0].text
