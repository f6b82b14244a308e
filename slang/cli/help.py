"""This module is the command `slang help`."""

import shutil
from argparse import Namespace

from slang.session.help import help_text, reference_page


def main(arguments: Namespace) -> int:
    width = min(shutil.get_terminal_size().columns, 100)
    print(reference_page() if arguments.markdown else help_text(arguments.name, width))
    return 0
