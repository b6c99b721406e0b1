"""Using the review page as a browser without script would."""

from dataclasses import dataclass
from urllib.parse import parse_qs, urljoin, urlsplit

import httpx2
from bs4 import BeautifulSoup

from support.pages import words


class Visitor:
    def __init__(self, address):
        self.address, self.origin = address, f"http://{urlsplit(address).netloc}"
        (self.token,) = parse_qs(urlsplit(address).query)["token"]
        self.client = httpx2.Client(trust_env=False, follow_redirects=True, timeout=180)

    def at(self, path):
        return f"{self.origin}{path}{'&' if '?' in path else '?'}token={self.token}"

    def open(self, path):
        return Shown(self, self.client.get(self.at(path)))


@dataclass
class Shown:
    visitor: Visitor
    response: httpx2.Response

    @property
    def soup(self):
        if "_soup" not in vars(self):
            self._soup = BeautifulSoup(self.response.content, "lxml")
        return self._soup

    @property
    def status(self):
        return self.response.status_code

    def text(self, selector="main"):
        return " ".join(map(words, self.soup.select(selector)))

    def get(self, address):
        return Shown(self.visitor, self.visitor.client.get(urljoin(str(self.response.url), address)))

    def follow(self, text):
        return self.get(next(link["href"] for link in self.soup.select("a") if text in words(link)))

    def fields(self, form):
        values = {}
        for field in form.select("input[name]:not([type=checkbox]), textarea, select"):
            chosen = field.select_one("[selected]") or field.select_one("option") or field
            values[field["name"]] = field.text if field.name == "textarea" else chosen.get("value", "")
        return values

    def filled(self, text, within="main", typed=None):
        """The address and the data that pressing this button would send."""
        button = next(each for each in self.soup.select_one(within).select("button") if words(each) == text)
        assert not button.has_attr("disabled")
        values = self.fields(form := button.find_parent("form"))
        assert set(typed or ()) <= {field["name"] for field in form.select("[name]")}, typed
        pressed = {button["name"]: button["value"]} if button.has_attr("name") else {}
        return urljoin(str(self.response.url), form["action"]), values | (typed or {}) | pressed

    def press(self, text, within="main", typed=None):
        address, data = self.filled(text, within, typed)
        if "token" in data:
            return Shown(self.visitor, self.visitor.client.get(address, params=data))
        return Shown(self.visitor, self.visitor.client.post(address, data=data))
