"""What a stray cell costs each command: `PYTHONPATH=tests python -m benchmarks.strays [WORD]`.

A bill of three lines, in files that claim a million rows. WORD chooses among them. Each cell of the table is the
command's CPU time, with that of its workers, and the last column is the most memory that any process took.
"""

import sys

from benchmarks.measuring import COSTSCOUT, machine, print_table, sealed_folder
from benchmarks.usage import usage_of
from schedules.strays import BILL, specimens

COMMANDS = {
    "schedules": ["schedules", "FILE"],
    "ingest": ["ingest", "FILE", "--out", "bundle", "--currency", "EUR"],
    "bids": ["bids", "FILE", "../rival.csv", "--currency", "EUR"],
    "rates add": ["rates", "add", "FILE", "--rates", "bids.db", "--date", "2025-08-06", "--currency", "EUR"],
    "price": ["price", "FILE", "--rates", "bids.db", "--currency", "EUR"],
    "changes": ["changes", "../rival.csv", "FILE", "--currency", "EUR"],
}


def main():
    print(machine())
    table = [["File", "Size", *COMMANDS, "Memory"]]
    with sealed_folder() as scratch:
        rival = [BILL[0], *([*row[:4], 2 * row[4], 2 * row[5]] for row in BILL[1:-1])]
        (scratch / "rival.csv").write_text("\n".join(",".join(map(str, row)) for row in rival))
        for number, (label, specimen) in enumerate(specimens(empty_rows=1_000_000).items()):
            if all(word in label for word in sys.argv[1:]):
                (folder := scratch / str(number)).mkdir()
                (folder / specimen.name).write_bytes(specimen.content)
                commands = ([specimen.name if word == "FILE" else word for word in each] for each in COMMANDS.values())
                usages = [usage_of([COSTSCOUT, *command], folder) for command in commands]
                size, memory = f"{len(specimen.content) / 1000:,.0f} kB", max(each.megabytes for each in usages)
                table.append([label, size, *(f"{each.cpu:.2f} s" for each in usages), f"{memory:.0f} MB"])
    print_table(table)


if __name__ == "__main__":
    main()
