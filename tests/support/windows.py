"""`make windows`: builds the wheel, and runs `tests/windows/` against it on Windows Python.

On Windows, in a clone with the `dev` and `mcp` extras installed: `python tests/support/windows.py`.
Elsewhere it needs Wine. WINDOWS_PYTHON can name a script that starts such a Python under Wine. Without it,
`../shared/windows/setup.sh` makes one in `scratchpad/wine`, which needs root, apt and micromamba.

Arguments go to pytest in place of `tests/windows`.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).absolute().parents[2]
SETUP = ROOT.parent / "shared" / "windows" / "setup.sh"
WINE = ROOT / "scratchpad" / "wine"
# pip reads a library's markers for the system that it runs on, so what only Windows needs is named too.
PACKAGES = ("pytest", "hypothesis", "openpyxl", "playwright", "pywin32")
ON_WINDOWS_PYTHON = "--on-windows-python"


def main(arguments):
    with tempfile.TemporaryDirectory() as name:
        folder, pip = Path(name), [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
        (wheel,) = folder.glob("*.whl")
        subprocess.run([*pip, "install", "--no-deps", "--target", folder / "site", wheel], check=True)
        command = [windows_python(wheel), __file__, ON_WINDOWS_PYTHON, folder / "site", *arguments]
        # Wine needs pipes for its streams.
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, cwd=ROOT, **pipes) as tests:
            while output := tests.stdout.read1():
                sys.stdout.buffer.write(output)
                sys.stdout.flush()
        return tests.returncode


def windows_python(wheel):
    if sys.platform == "win32":
        return sys.executable
    if named := os.environ.get("WINDOWS_PYTHON"):
        return named
    if not SETUP.is_file():
        sys.exit(
            "This needs Windows Python under Wine, with costscout's libraries and its `dev` and `mcp` extras.\n"
            "Set WINDOWS_PYTHON to a script that starts it, or run `python tests/support/windows.py` on Windows."
        )
    constraints, installed = ROOT / "constraints.txt", WINE / "constraints.txt"
    if not installed.exists() or installed.read_bytes() != constraints.read_bytes():
        subprocess.run([SETUP, WINE, f"{wheel}[mcp]", "--constraint", constraints, *PACKAGES], check=True)
        installed.write_bytes(constraints.read_bytes())
    return WINE / "python"


def run_tests(site, *arguments):
    """The wheel's files come first on the path, ahead of any other copy of costscout."""
    assert sys.platform == "win32", "WINDOWS_PYTHON does not start a Windows Python"
    paths = (Path(site).absolute(), ROOT / "tests" / "support" / "windows_limits")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    pytest = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *(arguments or ["--verbose", "tests/windows"])]
    return subprocess.run(pytest, env=environment, check=False).returncode


if __name__ == "__main__":
    sys.exit(run_tests(*sys.argv[2:]) if sys.argv[1:2] == [ON_WINDOWS_PYTHON] else main(sys.argv[1:]))
