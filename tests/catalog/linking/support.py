import csv
import io

from catalog.linking import review
from catalog.linking.links import usage
from catalog.linking.models import Heading
from catalog.linking.states import State
from catalog.models import Record
from jobs.submit import submit
from tests.catalog import records
from tests.support import files_of, work_off


def authority(number, *lines, thesaurus="a", shared_name=False, status="n", kind="a", uses="aab"):
    fixed = f"240115n| {kind}z{thesaurus}nn{uses}n          |a a{'b' if shared_name else 'a'}a      "
    return records.authority(f"008 {fixed}", f"010   $a{number}", *lines, status=status)


def bib(number, *lines):
    return records.bib(f"001 {number}", "003 Test", f"245 10$aTitle {number}", *lines)


def bibs():
    return list(Record.objects.live().filter(record_type="bib").order_by("id"))


def headings_in_bibs():
    return [[line for line in records.lines_of(each.marc) if line[:3] not in ("001", "003", "245")] for each in bibs()]


def standing():
    """Every heading of every bib, as its state and the headings of its authority or candidates."""
    return [
        (State(row.heading.state).name.lower(), *(each.label for each in row.candidates))
        for record in bibs()
        for _, row, _ in review.rows_of_bib(record)
    ]


def to_review(show="", q=""):
    return [(str(row.heading), State(row.heading.state).name.lower()) for row in review.page_of(show, q, {})]


def report_rows(name):
    return rows_in(work_off(submit(name, {}, None)))


def rows_in(report):
    [content] = files_of(report).values()
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))[1:]


def every_link():
    """The links of the headings and parts that bibs have, by text."""
    return {each.text: each.link for each in usage.in_use(Heading.objects.all())}
