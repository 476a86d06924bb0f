from collections.abc import Iterator
from typing import Any, TypedDict

from accounts.roles import Role
from catalog.edits import corrections
from catalog.edits.editor import Editor
from catalog.edits.kinds import EditingJob, EditParams
from catalog.edits.models import Outcome
from catalog.keys import BIB
from common.errors import InputError
from common.spreadsheet import write_csv
from holdings.models import Holding
from imports.models import RecordSet
from imports.record_sets.loading import exclusive_key
from imports.record_sets.titles import identifiers_of
from imports.suppliers.withdrawing import members, withdraw_the_rest
from jobs.kinds import JobKind, register
from jobs.run import Run

BATCH_SIZE = 2_000
SMALL_SET = 2_000


def named(name: str) -> RecordSet:
    if found := RecordSet.objects.named(name).first():
        return found
    raise InputError(f"There is no record set named “{name}”.")


class SetParams(TypedDict):
    record_set: str


class WithdrawalParams(SetParams, EditParams):
    pass


@register
class WithdrawRecordSet(EditingJob[WithdrawalParams]):
    name = "withdraw_record_set"
    label = "Withdrawal of a record set"
    outcomes = (Outcome.DELETED, Outcome.UPDATED, Outcome.UNCHANGED)
    error_outcomes = ()
    noun = "withdrawal"

    def describe(self, params: WithdrawalParams) -> str:
        return f"{'Dry run of withdrawing' if params.get('dry_run') else 'Withdraw'} {named(params['record_set'])}"

    def is_large(self, params: WithdrawalParams) -> bool:
        return named(params["record_set"]).size > SMALL_SET

    def exclusive_key(self, params: WithdrawalParams) -> str:
        return "" if params.get("dry_run") else exclusive_key(params["record_set"])

    def parameters(self, params: WithdrawalParams) -> dict[str, Any]:
        return {"Record set": params["record_set"]}

    def change(self, editor: Editor, params: WithdrawalParams) -> None:
        withdraw_the_rest(editor, named(params["record_set"]).pk, "")
        corrections.follow_changed_authorities(editor)


@register
class CompareRecordSet(JobKind[SetParams]):
    """Two lists, by ISSN and ISBN: the package's titles that have no record in the set, and the other way round."""

    name = "compare_record_set"
    label = "Record set against its package"
    role = Role.LIBRARIAN
    is_export = True
    outcomes = ("titles_with_a_record", "titles_with_no_record", "records_with_no_title")

    def describe(self, params: SetParams) -> str:
        record_set = _tied(params)
        return f"{record_set} against the package {record_set.package}"

    def run(self, run: Run[SetParams]) -> None:
        if run.checkpoint:
            return
        record_set = _tied(run.params)
        titles = Holding.objects.filter(package=record_set.package, withdrawn=False).order_by("sort_title", "pk")
        in_package = {key for keys in titles.values_list("identifier_keys", flat=True).iterator() for key in keys}
        in_set: set[int] = set()

        def records_with_no_title() -> Iterator[tuple[object, ...]]:
            bibs = members(record_set.pk).filter(record_type=BIB).order_by("id").only("label", "uuid", "marc")
            for number, bib in enumerate(bibs.iterator(BATCH_SIZE)):
                in_set.update(identifiers := identifiers_of(bib.parsed()))
                if in_package.isdisjoint(identifiers):
                    yield bib.label, " ".join(identifiers.values()), str(bib.uuid)
                run.progress(number)

        with run.file("records-with-no-title.csv") as records:
            records.rows = write_csv(records.out, ("Title", "ISSNs and ISBNs", "UUID"), records_with_no_title())
        cells = titles.values_list(
            "publication_title", "print_identifier", "online_identifier", "title_url", "identifier_keys"
        )
        with run.file("titles-with-no-record.csv") as missing:
            rows = (row[:-1] for row in cells.iterator(BATCH_SIZE) if in_set.isdisjoint(row[-1]))
            missing.rows = write_csv(missing.out, ("Title", "Print identifier", "Online identifier", "URL"), rows)
        with run.step() as step:
            step.count(
                titles_with_a_record=titles.count() - missing.rows,
                titles_with_no_record=missing.rows,
                records_with_no_title=records.rows,
            )
            step.checkpoint["done"] = True


def _tied(params: SetParams) -> RecordSet:
    if not (record_set := named(params["record_set"])).package:
        raise InputError(f"The record set “{record_set}” is not tied to a package.")
    return record_set
