"""Copying out the invented project that the guide follows."""

from pathlib import Path

from costscout.base.errors import UserError

_PROJECT = Path(__file__).parents[1] / "demo" / "ashcombe"


def copy_example(folder: Path) -> list[str]:
    """Returns the names of the files. Only their contents are copied, since an installed package may be read-only."""
    names = sorted(path.relative_to(_PROJECT).as_posix() for path in _PROJECT.rglob("*") if path.is_file())
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UserError(f"{folder} is already in use. Name a new or empty folder")
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes((_PROJECT / name).read_bytes())
    except OSError as error:
        raise UserError(f"cannot write in {folder}: {error.strerror}. Name another folder") from error
    return names
