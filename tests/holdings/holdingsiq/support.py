"""What the vendor holds and what we hold, in one form, so that tests can compare the whole of both."""

from holdings.columns import KBART_COLUMNS
from holdings.holdingsiq.forms import ConnectionForm
from holdings.holdingsiq.jobs import SyncHoldings
from holdings.holdingsiq.simulator import API_KEY, CUSTOMER_ID
from holdings.models import Holding
from jobs import dispatch, runner
from jobs.models import Part
from jobs.submit import submit
from tests.support import work_off

CLASSIC_PAGE = "GET /holdings$"
TRANSACTION_PAGE = "GET /reports/holdings/transactions/[^/]+$"
DELTA_PAGE = "GET /reports/holdings/deltas/[^/]+$"


def connect(simulator, name="EBSCO", **fields):
    given = {"name": name, "url": simulator.url, "customer_id": CUSTOMER_ID, "api_key": API_KEY, **fields}
    form = ConnectionForm.with_changes(given)
    assert form.errors == {}
    return form.save_as(None)


def sync(connection, *, full=False):
    job = work_off(SyncHoldings.start(connection, None, full=full))
    connection.refresh_from_db()
    return job


def scheduled_sync(connection):
    job = work_off(submit(SyncHoldings, {"connection": connection.pk, "full": False}, None, by_scheduler=True))
    connection.refresh_from_db()
    return job


def one_turn(job):
    """Run the job until it next gives up its worker, as if any pause were over."""
    part = job.parts.get()
    Part.objects.filter(pk=part.pk).update(due_at=job.created_at)
    assert dispatch.due().filter(pk=part.pk).exists()
    runner.work(part.pk)
    job.refresh_from_db()
    return job.parts.get()


def at_vendor(simulator):
    holdings = {}
    for place in simulator.vendor.selected():
        rows = simulator.vendor.rows_at(place)
        name = tuple(
            str(rows[0][key]) for key in ("vendor_id", "vendor_name", "package_id", "package_name", "title_id")
        )
        holdings[name] = sorted((*(row[column] for column in KBART_COLUMNS), row["resource_type"]) for row in rows)
    return holdings


def held(connection):
    holdings = Holding.objects.filter(package__in=connection.packages, held=True, withdrawn=False)
    return {
        (
            each.package.provider.number,
            each.package.provider.name,
            each.package.number,
            each.package.name,
            each.key,
        ): sorted(
            (*(row[column] for column in KBART_COLUMNS), row["extra"]["resource_type"]) for row in each.source_rows()
        )
        for each in holdings.select_related("package__provider")
    }


def versions():
    return dict(Holding.objects.with_version().values_list("pk", "version"))


def requests_like(simulator, start):
    return [request for request in simulator.requests if request.startswith(start)]
