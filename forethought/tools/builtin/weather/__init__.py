"""The weather at a named place, from Open-Meteo."""

from forethought.tools.builtin.weather.forecast import create_weather

__all__ = ["create_weather"]
