from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts import audit
from accounts.models import User
from accounts.roles import Role, requires, user_of
from common.editing import Editing, Seen
from common.errors import InputError
from common.forms import posted
from common.lists import TextSearch
from common.paging import paginate
from holdings.models import Package
from imports.models import RecordSet
from imports.record_sets import listing
from imports.record_sets.jobs import CompareRecordSet, SetParams, WithdrawalParams, WithdrawRecordSet
from imports.record_sets.supplier_form import SupplierEditor
from imports.record_sets.supplier_setup import Setup
from jobs.submit import submit

LOADS_SHOWN = 10


class PackageField(forms.ModelChoiceField[Package]):
    def label_from_instance(self, package: Package) -> str:
        return f"{package} ({package.provider})"


class PackageForm(Editing, forms.ModelForm[RecordSet]):
    package = PackageField(
        Package.objects.filter(withdrawn=False).select_related("provider").order_by("name", "pk"),
        required=False,
        empty_label="None",
        help_text="The set can then be compared with the package’s titles, by ISSN and ISBN.",
    )

    class Meta:
        model = RecordSet
        fields = ["package"]

    def tie(self, user: User) -> RecordSet:
        record_set = self.instance
        record_set.save(update_fields=["package"])
        audit.record(user, "Tied record set", f"{record_set}: {record_set.package or 'no package'}")
        return record_set


@requires(Role.STAFF)
@require_safe
def record_sets(request: HttpRequest) -> HttpResponse:
    search = TextSearch(request.GET)
    page = paginate(search.narrow(listing.record_sets(), "name"), ["name", "id"], request.GET)
    return render(request, "imports/record_sets.html", {"search": search, "page": page})


@requires(Role.STAFF)
@require_safe
def record_set(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(listing.record_sets(), pk=pk)
    context = {
        "record_set": found,
        "setup": Setup.of(found),
        "page": listing.page_of_members(found, request.GET),
        "jobs": listing.loads_of(found)[:LOADS_SHOWN],
        "last_change": listing.last_change_of(found),
    }
    return render(request, "imports/record_set.html", context)


@requires(Role.CATALOGUER)
@require_http_methods(["GET", "POST"])
def edit_supplier(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    user, setup = user_of(request), Setup() if pk is None else Setup.of(get_object_or_404(RecordSet, pk=pk))
    seen = Seen(request.POST, setup.spec.model_dump(mode="json"), "seen_supplier")
    data = request.POST.copy()
    if setup.record_set:  # Queries, sources and scripts know the set by its name.
        data["name"] = setup.record_set.name
    if request.method != "POST":
        editor = setup.editor()
    elif command := data.get("rearrange"):
        editor = SupplierEditor(data).rearranged(command)
    else:
        editor = SupplierEditor(data)
        try:
            seen.check()
            if saved := setup.save(editor, user):
                messages.success(request, f"Saved “{saved}”.")
                return redirect(saved)
        except InputError as refusal:
            editor.form.add_error(None, str(refusal))
        if data.get("password"):
            editor.form.add_error("password", "Type this again.")
    context = {"editor": editor, "form": editor.form, "setup": setup, "seen": seen}
    return render(request, "imports/supplier_form.html", context | {"may_add_source": setup.may_add_source(user)})


@requires(Role.CATALOGUER)
@require_POST
def delete_supplier(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(RecordSet, pk=pk)
    Setup.of(found).delete(user_of(request))
    messages.success(request, f"Deleted “{found}”.")
    return redirect("imports:record_sets")


@requires(Role.CATALOGUER)
@require_http_methods(["GET", "POST"])
def tie(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(RecordSet, pk=pk)
    form = PackageForm(posted(request), instance=found)
    if form.is_valid():
        messages.success(request, f"Saved “{form.tie(user_of(request))}”.")
        return redirect(found)
    context = {"title": f"The package of {found}", "form": form, "back": found.get_absolute_url()}
    return render(request, "common/form_page.html", context)


@requires(Role.LIBRARIAN)
@require_POST
def compare(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(
        submit(CompareRecordSet, SetParams(record_set=get_object_or_404(RecordSet, pk=pk).name), user_of(request))
    )


@requires(Role.CATALOGUER)
@require_POST
def preview_withdrawal(request: HttpRequest, pk: int) -> HttpResponse:
    name = get_object_or_404(RecordSet, pk=pk).name
    return redirect(submit(WithdrawRecordSet, WithdrawalParams(record_set=name, dry_run=True), user_of(request)))
