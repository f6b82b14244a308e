"""This module lists the data sets that come with slang. sets/CREDITS.md says where each is from."""

from pathlib import Path

BUNDLED = {
    "airpassengers": "Airline passengers in thousands, by month, 1949 to 1960 (144 rows)",
    "airquality": "Ozone and weather in New York, summer 1973, with missing values (153 rows)",
    "census": "US adults in 1994, and whether their income is over $50,000 (32,561 rows)",
    "iris": "Flower measurements of three iris species (150 rows)",
    "lung": "Days that patients with advanced lung cancer survived; status 2 is a death (228 rows)",
    "mtcars": "Fuel use and design of cars of 1973 and 1974 (32 rows)",
    "segment": "Patches of outdoor images in seven classes (1,500 rows)",
    "segment_test": "Test rows for segment (810 rows)",
    "usarrests": "Arrests per 100,000 residents in each US state, 1973 (50 rows)",
}


def bundled_path(name: str) -> Path | None:
    """Return the file of a bundled data set, named in any letter case."""
    if name.lower() not in BUNDLED:
        return None
    return next(Path(__file__).with_name("sets").glob(f"{name.lower()}.*"))
