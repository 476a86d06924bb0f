"""Fetching whole packages, selected or not: first their title lists, then each title's details.

The vendor gives contributors, descriptions and proxies only one title at a time.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain

from holdings.details import save_details, save_package_details
from holdings.holdingsiq import calling, details, renaming
from holdings.holdingsiq.client import catalogue
from holdings.holdingsiq.client.errors import BadRequestError, NotFoundError, QuotaSpentError
from holdings.holdingsiq.client.transport import Transport
from holdings.holdingsiq.models import Connection, FetchedPackage, FetchParams
from holdings.loading import Load, PackageName, Scope
from holdings.models import Package
from jobs.run import Run

TITLES_IN_A_BATCH = 40
REQUESTS_AT_ONCE = 4
SHARE_OF_QUOTA = 0.9
MISSING_TITLES_NAMED = 100


def run_fetch(run: Run[FetchParams], connection: Connection) -> None:
    with calling.for_job(run, connection) as http:
        for place, folio_id in enumerate(run.params["packages"]):
            if place >= run.checkpoint.get("place", 0):
                _Fetch(run, connection, http, place, *map(int, folio_id.split("-"))).carry_out()


def _shortfall(package: Package, total: int, listed: int, missing: int, refusal: str) -> str:
    beyond_window = f"Its title lists end at {catalogue.WINDOW:,}." if total > catalogue.WINDOW else ""
    sentences = [
        f"HoldingsIQ counts {total:,} titles in {package} but listed {listed:,}, so none was withdrawn.",
        refusal or beyond_window,
        f"Missing here: {missing:,}. A sync brings in those that are selected and not hidden." if missing else "",
    ]
    return " ".join(filter(None, sentences))


@dataclass
class _Fetch:
    run: Run[FetchParams]
    connection: Connection
    http: Transport
    place: int
    provider_id: int
    package_id: int

    def carry_out(self) -> None:
        self._check_quota()
        described = catalogue.package(self.http, self.provider_id, self.package_id)
        if "after" not in self.run.checkpoint:
            name = str(self.provider_id), described.vendor_name, str(self.package_id), described.package_name
            self._list_titles(name, described.title_count)
        package = self.connection.packages.get(provider__number=self.provider_id, number=self.package_id)
        titles = package.holdings.filter(withdrawn=False).order_by("key").values_list("key", "held")
        while batch := dict(titles.filter(key__gt=self.run.checkpoint["after"])[:TITLES_IN_A_BATCH]):
            self._fetch_details(package, batch)
        token = catalogue.provider(self.http, self.provider_id).vendor_token
        with self.run.step() as step:
            package.refresh_from_db(from_queryset=Package.objects.select_for_update(no_key=True))
            fields = details.package_fields(described, has_holdings=package.row_count > 0, edited=package.edited_fields)
            save_package_details(package, provider_token=(token.prompt, token.value, token.fact_name), **fields)
            FetchedPackage.objects.update_or_create(package=package, defaults={"settings": fields})
            step.result["packages"] = [*self.run.job.result.get("packages", []), package.pk]
            step.checkpoint = {"place": self.place + 1}

    def _list_titles(self, name: PackageName, title_count: int) -> None:
        load = Load(self.run.job.pk)
        while self.run.checkpoint.get("page", 1):
            self._list_page(load, name)
        with self.run.step() as step:
            load.stage_packages([name])
            scope = Scope(self.connection.source, whole="packages", held=False)
            comparison = load.compare(scope)
            listed = comparison.added + comparison.updated + comparison.unchanged
            # A list's own total stops just past the window, but the package's count does not.
            total = max(self.run.checkpoint["total"], title_count)
            refusal = self.run.checkpoint.get("refusal", "")
            is_short = listed < total or bool(refusal)
            if is_short and comparison.withdrawn:
                comparison = load.compare(replace(scope, whole="nothing"))
            renaming.record(self.run.job.pk, comparison)
            [package] = load.publish(comparison)
            load.discard()
            missing = max(total - package.title_count, 0)
            FetchedPackage.objects.update_or_create(package=package, defaults={"missing_titles": missing})
            if is_short:
                note = _shortfall(package, total, listed, missing, refusal)
                step.result["notes"] = [*self.run.job.result.get("notes", []), note]
            if missing:
                step.count(not_listed=missing)
            step.checkpoint = {"place": self.place, "after": "", "done": 0}

    def _list_page(self, load: Load, name: PackageName) -> None:
        self._check_quota()
        page = self.run.checkpoint.get("page", 1)
        try:
            total, titles = catalogue.package_titles(self.http, self.provider_id, self.package_id, page)
        except BadRequestError as refusal:  # The window may be narrower than is known.
            with self.run.step() as step:
                step.checkpoint = {"total": 0, **step.checkpoint, "place": self.place, "page": None}
                step.checkpoint["refusal"] = str(refusal)
            return
        listed, reachable = page * catalogue.LARGEST_PAGE, min(total, catalogue.WINDOW)
        self.run.progress(min(listed, reachable), reachable, f"Listing the titles of {name[3]}")
        with self.run.step() as step:
            load.stage(chain.from_iterable(details.source_rows(name, title) for title in titles))
            step.checkpoint = {"place": self.place, "page": page + 1 if listed < reachable else None, "total": total}

    def _fetch_details(self, package: Package, held_by_key: dict[str, bool]) -> None:
        done, keys = self.run.checkpoint["done"], list(held_by_key)
        self.run.progress(done, package.title_count, f"Fetching details of {package}")
        self._check_quota()
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            titles = zip(keys, pool.map(self._title, keys), strict=True)
            fetched = {key: details.holding_details(title, held=held_by_key[key]) for key, title in titles if title}
        missing = [f"{package.folio_id}-{key}" for key in keys if key not in fetched]
        with self.run.step() as step:
            save_details(package, fetched)
            step.count(fetched=len(fetched), not_found=len(missing))
            step.result["missing"] = [*self.run.job.result.get("missing", []), *missing][:MISSING_TITLES_NAMED]
            step.checkpoint = {"place": self.place, "after": keys[-1], "done": done + len(keys)}

    def _title(self, key: str) -> catalogue.Title | None:
        try:
            title = catalogue.resource(self.http, self.provider_id, self.package_id, int(key))
        except NotFoundError:
            return None
        return title if title.customer_resources_list else None

    def _check_quota(self) -> None:
        self.connection.count_requests(self.http.take_request_count())
        if self.connection.requests_today >= self.connection.daily_quota * SHARE_OF_QUOTA:
            raise QuotaSpentError("The last tenth of today's requests is kept for syncs and searches.")
