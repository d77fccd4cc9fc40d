"""``python -m rillet``."""

from _rillet_start import main

if __name__ == "__main__":
    main()
