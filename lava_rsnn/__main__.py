"""`python -m lava_rsnn` is the `lava-rsnn` command."""

from .cli import main

if __name__ == "__main__":
    main()
