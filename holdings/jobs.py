from typing import TypedDict

from accounts.models import Role, User
from common.bulk import batched
from common.errors import InputError
from holdings.annotating import tag_holdings
from holdings.filters import check_names
from holdings.listing import title_page
from holdings.loading import Load, Scope
from holdings.loading.packages import name_of
from holdings.models import Holding, Package
from holdings.search import TitleSearch
from jobs.kinds import JobKind, register
from jobs.models import Job
from jobs.run import Run
from jobs.submit import submit

TAGGING_BATCH = 2000


def package_key(package_id: int) -> str:
    """The exclusive key of the jobs that change which titles a package has."""
    return f"package {package_id}"


class TaggingParams(TypedDict):
    package: int | None
    search: str
    add: list[str]
    remove: list[str]


class WithdrawalParams(TypedDict):
    package: int


@register
class TagTitles(JobKind[TaggingParams]):
    """Tags every title that a search finds, in one package or in all."""

    name = "tag_titles"
    label = "Tagging"
    role = Role.LIBRARIAN
    outcomes = ("changed", "unchanged")

    def describe(self, params: TaggingParams) -> str:
        tags = ", ".join([*(f"+{tag}" for tag in params["add"]), *(f"−{tag}" for tag in params["remove"])])
        package = params["package"] and Package.objects.get(pk=params["package"])
        return f"{tags} on titles of {package or 'all packages'}"

    def run(self, run: Run[TaggingParams]) -> None:
        if run.checkpoint.get("tagged"):
            return
        search, add, remove = TitleSearch(run.params["search"]), run.params["add"], run.params["remove"]
        check_names(search)
        titles = search.filter(Holding.objects.of_package(run.params["package"])).order_by("pk")
        run.progress(done=0, total=titles.count())
        # One transaction, so that a tagging that is cancelled or fails leaves no title tagged.
        with run.step() as step:
            for ids in batched(titles.values_list("pk", flat=True).iterator(), TAGGING_BATCH):
                changed = tag_holdings(ids, add=add, remove=remove)
                step.count(changed=changed, unchanged=len(ids) - changed)
                run.progress(done=step.counts.total())
            step.irreversible = step.checkpoint["tagged"] = True


def tag_matching(
    package: Package | None, search: TitleSearch, user: User, add: list[str], remove: list[str]
) -> int | Job:
    """Tag what the search finds: a few titles at once, giving how many changed, and many as a job."""
    if not search.is_valid():
        raise InputError("The title search is not valid, so nothing was tagged.")
    page = title_page(search, package, {}, TAGGING_BATCH)
    if page.after is None:
        return tag_holdings(page.rows, add=add, remove=remove)
    params = TaggingParams(
        package=package.pk if package else None, search=search.query_string(), add=add, remove=remove
    )
    return submit(TagTitles, params, user)


@register
class WithdrawPackage(JobKind[WithdrawalParams]):
    """Withdraws a package that came from a file, by loading an empty list for it."""

    name = "withdraw_package"
    label = "Package withdrawal"
    outcomes = ("withdrawn",)

    def describe(self, params: WithdrawalParams) -> str:
        return str(Package.objects.get(pk=params["package"]))

    def exclusive_key(self, params: WithdrawalParams) -> str:
        return package_key(params["package"])

    def run(self, run: Run[WithdrawalParams]) -> None:
        load = Load(run.job.pk)
        with run.step() as step:
            package = Package.objects.get(pk=run.params["package"])
            load.stage_packages([name_of(package)])
            comparison = load.compare(Scope(package=package))
            load.publish(comparison)
            load.discard()
            step.count(withdrawn=comparison.withdrawn)
            step.irreversible = True


def withdraw(package: Package, user: User) -> Job:
    if package.provider.source_id:
        raise InputError("This package follows a vendor. Unselect it there, and the next sync withdraws it.")
    return submit(WithdrawPackage, WithdrawalParams(package=package.pk), user)
