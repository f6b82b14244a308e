"""This module lets `python -m slang` run the command."""

from slang.cli import main

if __name__ == "__main__":
    main()
