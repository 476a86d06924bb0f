"""The forms that the pages, the API and the command all validate with."""

from django import forms

from accounts import audit
from accounts.models import User
from catalog.edits.batch.jobs import RULES, BatchEdit, BatchParams
from catalog.edits.batch.models import SavedRules
from catalog.edits.local import OPERATIONS
from catalog.edits.rules.forms import RulesField
from catalog.search.forms import ChoiceForm
from catalog.search.keywords import DELETED, SUPPRESSED
from common.editing import Editing
from common.errors import InputError
from jobs.models import Job
from jobs.submit import submit

# The status of the records that each operation changes. A search finds only live ones unless it is told otherwise.
_STATUS_CHANGED_BY = {"restore": DELETED, "unsuppress": SUPPRESSED}


class BatchForm(ChoiceForm):
    operation = forms.ChoiceField(
        label="What to do",
        required=False,
        choices={RULES: "Apply rules", **{name: each.label for name, each in OPERATIONS.items()}},
    )
    rules = RulesField()
    rules_name = forms.CharField(required=False)
    dry_run = forms.BooleanField(required=False)

    def clean(self) -> None:
        given = self.cleaned_data
        given["operation"] = given.get("operation") or RULES
        if given["operation"] != RULES:
            self.errors.pop("rules", None)
            given["rules"], given["rules_name"] = [], ""
        super().clean()
        if self.errors:
            return
        if given["operation"] == RULES:
            self._clean_rules()
        elif status := _STATUS_CHANGED_BY.get(given["operation"]):
            given["include_suppressed"] = True
            given["include_deleted"] |= status == DELETED

    def status_terms(self, query: str | None) -> dict[str, str]:
        status = _STATUS_CHANGED_BY.get(self.cleaned_data["operation"])
        return {"status": status} if status else super().status_terms(query)

    def _clean_rules(self) -> None:
        given = self.cleaned_data
        if given["rules_name"] and given["rules"]:
            self.add_error("rules", "Give rules or the name of saved ones, not both.")
        elif given["rules_name"]:
            try:
                saved = SavedRules.named(given["rules_name"])
                given["rules"], given["rules_name"] = saved.rules, saved.name
            except InputError as error:
                self.add_error("rules_name", str(error))
        elif not given["rules"]:
            self.add_error("rules", "Give at least one rule.")

    def start(self, user: User | None, *, save_downloads: bool = False) -> Job:
        given = self.cleaned_data
        params: BatchParams = {
            **self.choice(user),
            "operation": given["operation"],
            "rules": given["rules"],
            "rules_name": given["rules_name"],
            "dry_run": given["dry_run"],
            "save_downloads": save_downloads,
        }
        return submit(BatchEdit, params, user)


class SavedRulesForm(Editing, forms.ModelForm[SavedRules]):
    rules = RulesField(required=True)

    class Meta:
        model = SavedRules
        fields = ["name", "rules"]

    def store(self, user: User) -> SavedRules:
        is_new = not self.instance.pk
        saved = self.save()
        changes = audit.changes_in(self, is_new=is_new)
        audit.record(user, "Saved rules" if is_new else "Changed saved rules", saved, changes)
        return saved
