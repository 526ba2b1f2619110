def total(prices: list[float], discount_percent: float) -> float:
    return sum(prices) - discount_percent
