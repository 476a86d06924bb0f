"""Reads a page's forms, and sends them as a browser would."""

from urllib.parse import urljoin

from lxml import html


def values_of(form):
    values = {}
    for name, value in form.form_values():
        values.setdefault(name, []).append(value)
    # lxml keeps the line break that opens a text area.
    for box in form.xpath(".//textarea[@name]"):
        values[box.name] = [box.value.removeprefix("\n").replace("\n", "\r\n")]
    return values


class PageForm:
    def __init__(self, client, url, element):
        self.client, self.element, self.values = client, element, values_of(element)
        self.action = urljoin(url, element.get("action") or "")

    def send(self, **changes):
        """None unticks a box."""
        values = {name: value for name, value in (self.values | changes).items() if value is not None}
        return self.client.post(self.action, values)


def form_in(response, position=0):
    """A form that posts to the page's own address."""
    element = html.fromstring(response.text).xpath("//form[@method='post'][not(@action)]")[position]
    return PageForm(response.client, response.wsgi_request.get_full_path(), element)


def open_form(client, url, position=0):
    return form_in(client.get(url), position)
