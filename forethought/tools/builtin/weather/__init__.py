"""The weather at a named place, from Open-Meteo."""
