"""`make wheel`: installs from a wheel and then from a git URL, outside the checkout, and tries each."""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "src/costscout/demo/ashcombe"
GIT_AS_ON_WINDOWS = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.autocrlf", "GIT_CONFIG_VALUE_0": "true"}
SCHEDULE = """Item,Description,Unit,Quantity,Rate,Amount
1.10,Trench for drains,m,120,450.00,54000.00
1.20,Screed 50 mm,m2,1250.5,310.40,388155.20
,Total,,,,442155.20
"""


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        venv.create(folder / "venv", with_pip=True)
        scripts = folder / "venv" / ("Scripts" if sys.platform == "win32" else "bin")
        pip = (scripts / "python", "-m", "pip")

        run(folder, sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "dist", ROOT)
        (wheel,) = folder.glob("dist/*.whl")
        run(folder, *pip, "install", "--constraint", ROOT / "constraints.txt", wheel)
        use_as_a_new_user(scripts / "costscout", folder / "from-wheel")
        print(f"{wheel.name} works outside the checkout")

        # The libraries stay, so this installs only costscout.
        run(folder, *pip, "uninstall", "--yes", "costscout")
        address = f"git+{committed_copy(folder / 'repository').as_uri()}"
        run(folder, *pip, "install", address, env=os.environ | GIT_AS_ON_WINDOWS)
        use_as_a_new_user(scripts / "costscout", folder / "from-git")
        print("An install from a git URL works too")


def run(folder, *command, expect=0, env=None):
    finished = subprocess.run(command, cwd=folder, env=env, capture_output=True, check=False)
    assert finished.returncode == expect, finished.stderr.decode()
    return finished


def committed_copy(repository):
    """A new repository with what git would keep of the checkout, which may hold uncommitted work or be no clone."""
    run(ROOT, "git", "init", "--quiet", repository)
    git = ("git", f"--git-dir={repository / '.git'}", f"--work-tree={ROOT}")
    author = ("-c", "user.name=make wheel", "-c", "user.email=wheel@localhost", "-c", "commit.gpgsign=false")
    run(ROOT, *git, "add", "--all")
    run(ROOT, *git, *author, "commit", "--no-verify", "--message", "The checkout")
    return repository


def use_as_a_new_user(costscout, folder):
    """With no extras installed."""
    (tender := folder / "tender").mkdir(parents=True)
    assert run(folder, costscout, "demo").stdout == (ROOT / "golden/demo-transcript.stdout").read_bytes()
    (tender / "prices.csv").write_text(SCHEDULE)
    (tender / "spec.html").write_text("<h1>Drains</h1><p>Trenches are 600 mm wide.</p>")
    assert b"442,155.20" in run(folder, costscout, "run", "tender", "--offline", "--run-id", "own").stdout
    assert (folder / "outbox/own-report.html").is_file() and (folder / "outbox/own-report.xlsx").is_file()
    with subprocess.Popen([costscout, "view", "own", "--no-browser"], cwd=folder, stdout=subprocess.PIPE) as view:
        try:
            address = view.stdout.readline().decode().strip()
            assert b"442,155.20" in build_opener(ProxyHandler({})).open(address, timeout=60).read()
        finally:
            view.terminate()
    assert b"extra" in run(folder, costscout, "mcp", "tender", expect=2).stderr

    run(folder, costscout, "example", "guide")
    assert files_in(folder / "guide") == files_in(EXAMPLE)


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


if __name__ == "__main__":
    main()
