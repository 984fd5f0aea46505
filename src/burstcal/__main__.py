"""`python -m burstcal`, for when the `burstcal` command is not on the PATH."""

from burstcal.cli import main

if __name__ == "__main__":
    main()
