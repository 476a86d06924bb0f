import pytest

from accounts.models import AuditEntry
from common import bulk, paging
from common.errors import InputError


@pytest.fixture
def entries(db):
    return AuditEntry.objects.bulk_create(AuditEntry(action="a'é"[n % 3], subject=n) for n in range(11))


@pytest.mark.parametrize("order", [("action", "id"), ("-action", "-id"), ("-at", "-id")])
def test_paging_forwards_then_back_visits_each_row_once(entries, order):
    def page(**query):
        return paging.paginate(AuditEntry.objects.all(), order, query, size=4)

    pages = [page()]
    while pages[-1].after:
        pages.append(page(after=pages[-1].after))
    back = [pages[-1]]
    while back[-1].before:
        back.append(page(before=back[-1].before))

    assert [row for each in pages for row in each] == list(AuditEntry.objects.order_by(*order))
    assert [each.rows for each in back] == [each.rows for each in reversed(pages)]
    assert str(pages[1].total) == "11"


@pytest.mark.parametrize("cursor", ["!", "bm90IGpzb24=", "WyJ4Il0=", "NQ==", "é"])
def test_a_damaged_cursor_is_refused(db, cursor):
    with pytest.raises(InputError, match="damaged"):
        paging.paginate(AuditEntry.objects.all(), ["id"], {"after": cursor})


def test_a_large_total_is_estimated(db):
    bulk.execute(
        "INSERT INTO accounts_auditentry (at, action, subject) SELECT now(), '', '' FROM generate_series(1, 12345)"
    )
    bulk.execute("ANALYZE accounts_auditentry")

    assert str(paging.count(AuditEntry.objects.all())) == "about 12,000"


def test_a_list_pages_by_position_both_ways():
    def page(**query):
        found = paging.paginate_list([*"abcde"], query, size=2)
        return "".join(found), found.before, found.after, str(found.total)

    assert page() == page(before="2") == page(after="-1") == ("ab", None, "2", "5")
    assert page(after="2") == page(before="4") == ("cd", "2", "4", "5")
    assert page(after="4") == ("e", "4", None, "5")
