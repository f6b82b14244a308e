from slang.cli import main

main()
