"""`python -m lowdim`."""

import sys

from lowdim._cli import main

if __name__ == "__main__":
    sys.exit(main())
