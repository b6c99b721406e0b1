"""`costscout example`: the files of the project that the guide follows."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from costscout.cli.console import show, tell


def example(folder: Annotated[Path, Argument(metavar="FOLDER", help="A new or empty folder.")]) -> None:
    """Copy out the invented project that the guide follows. Needs no key.

    Example: costscout example ashcombe
    """
    from costscout.workflows.example import copy_example

    show("\n".join(copy_example(folder)))
    tell(f"Wrote these files to {folder}. The project, its firms and its prices are invented.")
