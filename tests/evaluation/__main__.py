"""Generates the projects, runs `costscout run` on each and prints the scores. Other options are passed on to it."""

import argparse
import json
import secrets
import shlex
import subprocess
import sys
from pathlib import Path

from costscout.base.digests import digest
from costscout.base.errors import UserError
from costscout.base.file_names import BASELINE
from costscout.records.history import History
from costscout.records.log import read_records
from costscout.records.outbox import RunFiles, new_run_id
from evaluation.printout import ScoredRun, about_project, overall
from evaluation.projects import Project, generate
from evaluation.scripts import SCRIPTS, write_script
from evaluation.texts import CATALOGUE

_REFUSED, _STOPPED = 2, 3
_PAGES, _MOST_PAGES = 300, 450


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="make eval", description=__doc__, allow_abbrev=False)
    parser.add_argument("--outbox", type=Path, default=Path("scratchpad/eval"))
    parser.add_argument("--run-id", default=new_run_id(), help="runs ID-PROJECT that exist are scored as they stand")
    parser.add_argument("--seed", type=int, help="the one recorded for this id, or else a new one")
    parser.add_argument("--pages", type=int, help=f"about how many each project has: {_PAGES} unless recorded")
    parser.add_argument("--project", action="append", choices=list(CATALOGUE["projects"]), help="only this one")
    parser.add_argument("--prepare", action="store_true", help="write the projects and print the commands to run")
    parser.add_argument("--stand-in", choices=list(SCRIPTS), help="a script in place of a model, at no cost")
    try:
        return _evaluate(*parser.parse_known_args(arguments))
    except UserError as error:
        print(f"run refused: {error}", file=sys.stderr)
        return _REFUSED


def _evaluate(options: argparse.Namespace, passed_on: list[str]) -> int:
    runs = []
    for project in _projects(options):
        files = RunFiles(options.outbox, f"{options.run_id}-{project.name}")
        if not files.records.exists():
            order = [*_prepare(project, files, options), *passed_on]
            if options.prepare:
                print(shlex.join(["costscout", *order]))
            elif (code := _costscout(order)) not in (0, _STOPPED):
                return code
        if not options.prepare:
            runs.append(ScoredRun(project, _history(project, files)))
            print(*about_project(runs[-1]), "", sep="\n", flush=True)

    if options.prepare:
        print(f"Then score them with --outbox {shlex.quote(str(options.outbox))} --run-id {options.run_id}")
    elif all(run.history.completed for run in runs):
        print(*overall(runs), sep="\n")
    else:
        print(f"No overall score. Resume what is unfinished, then score again with --run-id {options.run_id}")
        return _STOPPED
    return 0


def _projects(options: argparse.Namespace) -> list[Project]:
    """Those that this run id had before, if it has had any."""
    path = options.outbox / f"{options.run_id}-seed.json"
    recorded = json.loads(path.read_bytes()) if path.exists() else None
    given = {name: value for name in ("seed", "pages") if (value := getattr(options, name)) is not None}
    record = (recorded or {"seed": secrets.randbelow(10**9), "pages": _PAGES}) | given
    if not 1 <= record["pages"] <= _MOST_PAGES:
        raise UserError(f"--pages must be from 1 to {_MOST_PAGES}")
    projects = generate(record["seed"], record["pages"])
    record["digest"] = digest(b"".join(content for each in projects for content in each.files.values()))
    if recorded and recorded != record:
        raise UserError(
            f"{path} is for other projects: seed {recorded['seed']} and {recorded['pages']} pages, from the generator "
            "as it was then. Score those runs with that seed and version, or give another --run-id"
        )
    if not recorded:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(record))
    print(f"Run id {options.run_id}, seed {record['seed']}, {record['pages']} pages\n", flush=True)
    return [each for each in projects if each.name in (options.project or [each.name])]


def _prepare(project: Project, files: RunFiles, options: argparse.Namespace) -> list[str]:
    folder = options.outbox / f"{options.run_id}-projects" / project.name
    if not folder.exists():
        project.ingest_into(folder)
    order = ["run", str(folder), "--outbox", str(files.outbox), "--run-id", files.run_id]
    if options.stand_in:
        play = SCRIPTS[options.stand_in](project, folder)
        order += ["--script", str(write_script(folder.with_suffix(".json"), project.name, play))]
    return order


def _costscout(order: list[str]) -> int:
    return subprocess.run([sys.executable, "-m", "costscout", *order], stdout=subprocess.DEVNULL).returncode


def _history(project: Project, files: RunFiles) -> History:
    history = History(read_records(files.records))
    if [facts.files.get(BASELINE) for facts in history.started.bundles] != [digest(project.files[BASELINE])]:
        raise UserError(f"{files.records} is not a run of this seed's {project.name}, so the labels do not fit it")
    return history


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
