import pytest

from evaluation.projects import generate

SEED, PAGES = 7, 12


@pytest.fixture(scope="session")
def projects():
    return generate(SEED, PAGES)


@pytest.fixture(scope="session")
def bundles(projects, tmp_path_factory, sealed_environment):
    folder = tmp_path_factory.mktemp("projects")
    return {project.name: project.ingest_into(folder / project.name) for project in projects}


@pytest.fixture(scope="session")
def planted(projects):
    """The first saving of a pattern, with its project."""
    return lambda pattern: next((p, case) for p in projects for case in p.key.savings if case.pattern == pattern)
