"""Reads a page's forms, and sends them as a browser would."""

from urllib.parse import urljoin

from lxml import html


class PageForm:
    def __init__(self, client, url, element):
        self.client, self.element = client, element
        self.action = urljoin(url, element.get("action") or "")
        self.values = {}
        for name, value in element.form_values():
            self.values.setdefault(name, []).append(value)
        # lxml keeps the line break that opens a text area.
        for box in element.xpath(".//textarea[@name]"):
            self.values[box.name] = [box.value.removeprefix("\n").replace("\n", "\r\n")]

    def send(self, **changes):
        """None unticks a box."""
        values = {name: value for name, value in (self.values | changes).items() if value is not None}
        return self.client.post(self.action, values)


def form_in(response):
    """The form that posts to the page's own address."""
    element = html.fromstring(response.text).xpath("//form[@method='post'][not(@action)]")[0]
    return PageForm(response.client, response.wsgi_request.get_full_path(), element)


def open_form(client, url):
    return form_in(client.get(url))
