"""The entry point of `python -m milstudio`."""

import sys

from milstudio.cli import main

sys.exit(main())
