"""The weather in several cities at once, and then what to wear, asked in Chinese.

python examples/what_to_wear.py [MODEL]
"""

import sys
from typing import Any

from forethought import create_rewoo, create_weather


def main(model: Any = "local", weather_url: str | None = None) -> dict[str, Any]:
    graph = create_rewoo(model, [create_weather(base_url=weather_url)])
    request = "北京、杭州和佛山今天天气怎么样？各该穿什么？"
    result = graph.invoke({"messages": [("user", request)]})
    print(result["messages"][-1].text)
    return result


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")  # the locale's may have no Chinese
    main(*sys.argv[1:])
