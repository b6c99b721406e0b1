"""`make wheel`: builds the wheel, installs it with no extras outside the checkout, and uses it as a new user would."""

import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).parents[2]
SCHEDULE = """Item,Description,Unit,Quantity,Rate,Amount
1.10,Trench for drains,m,120,450.00,54000.00
1.20,Screed 50 mm,m2,1250.5,310.40,388155.20
,Total,,,,442155.20
"""


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(*command, expect=0):
            finished = subprocess.run(command, cwd=folder, capture_output=True, check=False)
            assert finished.returncode == expect, finished.stderr.decode()
            return finished

        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "dist", ROOT)
        (wheel,) = folder.glob("dist/*.whl")
        venv.create(folder / "venv", with_pip=True)
        run(folder / "venv/bin/pip", "install", "--constraint", ROOT / "constraints.txt", wheel)
        costscout = folder / "venv/bin/costscout"

        assert run(costscout, "demo").stdout == (ROOT / "golden/demo-transcript.stdout").read_bytes()
        (tender := folder / "tender").mkdir()
        (tender / "prices.csv").write_text(SCHEDULE)
        (tender / "spec.html").write_text("<h1>Drains</h1><p>Trenches are 600 mm wide.</p>")
        assert b"442,155.20" in run(costscout, "run", "tender", "--offline", "--run-id", "own").stdout
        assert (folder / "outbox/own-report.html").is_file() and (folder / "outbox/own-report.xlsx").is_file()
        with subprocess.Popen([costscout, "view", "own", "--no-browser"], cwd=folder, stdout=subprocess.PIPE) as view:
            try:
                address = view.stdout.readline().decode().strip()
                assert b"442,155.20" in build_opener(ProxyHandler({})).open(address, timeout=60).read()
            finally:
                view.terminate()
        assert b"extra" in run(costscout, "mcp", "tender", expect=2).stderr
    print(f"{wheel.name} works outside the checkout")


if __name__ == "__main__":
    main()
