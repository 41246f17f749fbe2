"""The command line. It reads arguments, calls what the window calls, and prints."""

import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from milstudio.cli.arguments import parse
from milstudio.errors import MilStudioError, explained


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, or open the window if none is named, and return the exit status."""
    _prepare_streams()
    arguments = parse(sys.argv[1:] if argv is None else argv)
    try:
        if arguments.command is None:
            from milstudio.gui.app.launch import launch

            return launch(arguments.folder, demo=arguments.demo, weights=arguments.weights)
        from milstudio.cli.commands import run

        run(arguments)
    except (MilStudioError, OSError, ImportError) as error:
        print(f"milstudio: {' '.join(str(explained(error)).splitlines())}", file=sys.stderr)
        return 1
    except MemoryError:
        print("milstudio: there is not enough memory", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("milstudio: stopped", file=sys.stderr)
        return 130
    return 0


def _prepare_streams() -> None:
    """Make sure that standard output and standard error exist and can take any character."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # started without a console, where a progress bar would raise
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115 - for good
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe or a file its legacy code page, which would spoil paths in a table.
            data = stream is sys.stdout and not stream.isatty() and not os.environ.get("PYTHONIOENCODING")
            # A console may lack a name's characters.
            stream.reconfigure(encoding="utf-8" if data else None, errors="backslashreplace")
