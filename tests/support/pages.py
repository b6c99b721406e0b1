"""Reading a report's page."""

from bs4 import BeautifulSoup


def page(cli, run_id="r"):
    return BeautifulSoup(cli.path("report.html", run_id).read_bytes(), "lxml")


def words(element):
    return " ".join(element.get_text(" ").split())
