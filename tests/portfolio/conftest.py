import pytest

from support.portfolios import thrifty, write_project


@pytest.fixture
def projects(cli, server):
    """Writes projects with these names into `projects/`, for a model that finds EUR 5,000 in each."""
    server.model = thrifty

    def write(*names, **options):
        for name in names:
            write_project(cli.folder / "projects" / name, **options)
        return cli.folder / "projects"

    return write
