"""The scan that answers a query which no index can, and the jobs that add and remove a field's index."""

from typing import Any, TypedDict

from django.http import HttpRequest

from accounts.models import User
from accounts.roles import Role
from catalog import store
from catalog.forms import search_for, search_summary
from catalog.keys import KeySpec
from catalog.search import indexed
from catalog.search.keywords import EITHER, LIVE
from catalog.search.models import NOUNS, ScanHits, search_page
from catalog.search.places import Place
from catalog.search.terms import SCAN_KIND
from catalog.store import indexes
from catalog.store.index_removal import remove_index
from common.errors import InputError
from jobs.kinds import JobKind, register
from jobs.models import Job
from jobs.run import Run
from jobs.submit import submit

# Each makes every import slower.
MOST_INDEXES = 20


class ScanParams(TypedDict):
    record_type: str
    search: dict[str, str]


@register
class ScanRecords(JobKind[ScanParams]):
    name = SCAN_KIND
    label = "Scan"
    role = Role.LIBRARIAN
    outcomes = ("found",)
    detail_template = "search/scan_job.html"

    def describe(self, params: ScanParams) -> str:
        return f"Find {NOUNS[params['record_type']]}: {search_summary(params['search'])}"[:300]

    def parameters(self, params: ScanParams) -> dict[str, Any]:
        return {"Search": search_summary(params["search"])}

    def run(self, run: Run[ScanParams]) -> None:
        results = search_for(run.params["record_type"], run.params["search"])
        evaluation, after = results.evaluation(), run.checkpoint.get("after", 0)
        read = run.checkpoint.get("read", 0)
        run.progress(read, read + evaluation.to_read(after), "Reading the records")
        for batch in evaluation.batches(after):
            read += batch.read
            with run.step() as step:
                if len(batch.ids):
                    ScanHits.objects.create(job=run.job, record_ids=batch.ids.tolist())
                step.count(found=len(batch.ids))
                step.checkpoint.update(after=batch.last_id, read=read)
                step.result |= {"read": read, "status": LIVE if results.status == LIVE else EITHER}
            run.progress(read)

    def clean_up(self, job: Job) -> None:
        if not job.is_completed:
            ScanHits.objects.filter(job=job).delete()

    def detail_context(self, job: Job, request: HttpRequest) -> dict[str, Any]:
        record_type = job.params["record_type"]
        return {
            "results_url": search_page(record_type, query=f"scan = {job.pk}", status=job.result.get("status", LIVE)),
            "search_url": search_page(record_type, **job.params["search"]),
        }


def start_scan(record_type: str, search: dict[str, str], user: User | None) -> Job:
    if record_type not in NOUNS or not record_type or search_for(record_type, search).query is None:
        raise InputError("A scan needs a query or a saved search, of bibs or of authorities.")
    params: ScanParams = {"record_type": record_type, "search": search}
    return submit(ScanRecords, params, user)


class IndexParams(TypedDict):
    record_type: str
    field: str


def _spec(field: str) -> KeySpec:
    if spec := indexed.spec_of(Place.parse(field)):
        return spec
    raise InputError(f"{field} cannot be indexed. Name subfields of one tag, such as 856$u, or a control field.")


@register
class IndexField(JobKind[IndexParams]):
    name = "index_field"
    label = "Field index"
    role = Role.CATALOGUER
    write_queue = store.WRITE_QUEUE

    def describe(self, params: IndexParams) -> str:
        return f"Index {params['field']} of {NOUNS[params['record_type']]}"

    def run(self, run: Run[IndexParams]) -> None:
        record_type, spec = run.params["record_type"], _spec(run.params["field"])
        if (
            sum((each.record_type, each.spec) != (record_type, spec) for each in indexed.field_indexes())
            >= MOST_INDEXES
        ):
            raise InputError(f"{MOST_INDEXES} fields are indexed, which is the limit. Remove an index first.")
        indexes.ensure_index(record_type, spec, lambda done, total: run.progress(done, total, "Indexing"))


@register
class RemoveFieldIndex(IndexField):
    name = "remove_field_index"
    label = "Removal of a field index"

    def describe(self, params: IndexParams) -> str:
        return f"Remove the index of {params['field']} of {NOUNS[params['record_type']]}"

    def run(self, run: Run[IndexParams]) -> None:
        with run.step():
            remove_index(run.params["record_type"], _spec(run.params["field"]))


def start_indexing(record_type: str, field: str, user: User | None, *, remove: bool = False) -> Job:
    if record_type not in NOUNS or not record_type:
        raise InputError("An index is of bibs or of authorities.")
    params: IndexParams = {"record_type": record_type, "field": str(indexed.place_of(_spec(field)))}
    return submit(RemoveFieldIndex if remove else IndexField, params, user)
