"""``python -m rillet``."""

from rillet.cli import main

if __name__ == "__main__":
    main()
