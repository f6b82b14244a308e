import sys
from pathlib import Path

# The zoo and the fuzzer are scripts too, so they are imported by their own names.
sys.path += [str(Path(__file__).parent), str(Path(__file__).parents[1] / "fuzz")]
