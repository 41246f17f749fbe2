"""Check that the install commands of docs/install.md get wheels on every system of its table. It needs uv."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
#: By how a row of the table starts: uv's name for the system, and the version of macOS.
SYSTEMS = {
    "Linux on x86-64, glibc 2.28": ("x86_64-manylinux_2_28", ""),
    "Linux on ARM64, glibc 2.31": ("aarch64-manylinux_2_31", ""),
    "Linux on ARM64, glibc 2.39": ("aarch64-manylinux_2_39", ""),
    "Windows on x86-64": ("x86_64-pc-windows-msvc", ""),
    "Windows on ARM64": ("aarch64-pc-windows-msvc", ""),
    "macOS 13 on Apple silicon": ("aarch64-apple-darwin", "13.0"),
    "macOS 14 on Apple silicon": ("aarch64-apple-darwin", "14.0"),
    "macOS 13 on Intel": ("x86_64-apple-darwin", "13.0"),
}
_SHOWN = ("numba", "onnxruntime", "opencv-python-headless", "pyside6-essentials", "rawpy")


def rows(page: str) -> list[tuple[str, list[int]]]:
    """Each system of the table, with the minor versions of its Pythons."""
    found = re.findall(r"(?m)^\| (.+?)(?:,? or later)? \| 3\.(\d+)(?: to 3\.(\d+))? \|", page)
    return [(system, [*range(int(first), int(last or first) + 1)]) for system, first, last in found]


def commands(page: str) -> list[str]:
    script = (ROOT / "run").read_text()
    return re.findall(r"(?m)^(?:uv tool|pipx|pip) install .*", page) + re.findall(r"pip install .*", script)


def takes_wheels_only(command: str) -> bool:
    return bool(re.search(r"--no-build |--only-binary[ =]:all:", command))


def resolve(platform: str, macos: str, minor: int, extras: list[str]) -> subprocess.CompletedProcess[str]:
    """As each of the commands does: the newest versions that have wheels."""
    command = ["uv", "pip", "compile", "-q", "--only-binary", ":all:", "--no-annotate", "pyproject.toml"]
    command += ["--python-platform", platform, "--python-version", f"3.{minor}"]
    command += [f"--extra={extra}" for extra in extras]
    variables = os.environ | ({"MACOSX_DEPLOYMENT_TARGET": macos} if macos else {})
    return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True, check=False)


def main() -> int:
    page = (ROOT / "docs/install.md").read_text("utf-8")
    faults = [f"it may compile: {command}" for command in commands(page) if not takes_wheels_only(command)]
    extras = re.findall(r"milstudio\[(.*?)\]", page)[0].split(",")
    for system, minors in rows(page):
        for minor in minors:
            done = resolve(*SYSTEMS[system], minor, extras)
            print(
                f"{system}, 3.{minor}:",
                *(pin for pin in done.stdout.split() if pin.partition("==")[0] in _SHOWN),
            )
            faults += [f"{system}, 3.{minor}: {done.stderr}"] * bool(done.returncode)
    print(*faults, sep="\n", file=sys.stderr)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
