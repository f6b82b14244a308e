"""This module is the commands `slang cache` and `slang cache clear`."""

from argparse import Namespace

from slang.core.errors import RunAborted, counted
from slang.engine.store.cache import Cache
from slang.engine.store.location import cache_folder


def main(arguments: Namespace) -> int:
    cache = Cache(cache_folder())
    sizes = [size for _, size, _ in cache.entries()]
    held = f"{counted(len(sizes), 'result')} ({sum(sizes) / 2**20:,.1f} MB)"
    if arguments.action != "clear":
        print(f"{held} in {cache.folder}. The limit is {cache.size / 2**20:,.0f} MB.")
        return 0
    cache.trim(0)
    if sizes and len(cache.entries()) >= len(sizes):
        raise RunAborted(f"Cannot remove the results in {cache.folder}.")
    print(f"Removed {held} from {cache.folder}.")
    return 0
