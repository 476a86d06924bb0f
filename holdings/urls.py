from django.urls import path

from holdings.views import annotations, packages, settings, titles
from holdings.vocabularies import VOCABULARIES

app_name = "holdings"
urlpatterns = [
    path("packages/", packages.packages, name="packages"),
    path("packages/tags/", annotations.tag_packages, name="tag_packages"),
    path("packages/<int:pk>/", packages.package, name="package"),
    path("packages/<int:pk>/edit/", packages.edit_package, name="edit_package"),
    path("packages/<int:pk>/withdraw/", packages.withdraw_package, name="withdraw_package"),
    path("packages/<int:pk>/history/", packages.package_history, name="package_history"),
    path("packages/<int:pk>/titles/tags/", annotations.tag_titles, name="tag_titles"),
    path("package-loads/<int:pk>/", packages.package_load, name="package_load"),
    path("titles/", titles.titles, name="titles"),
    path("titles/tags/", annotations.tag_titles, name="tag_titles"),
    path("titles/<int:pk>/", titles.title, name="title"),
    path("holdings/<int:pk>/", titles.holding, name="holding"),
    path("holdings/<int:pk>/edit/", titles.edit_holding, name="edit_holding"),
    path("notes/<int:pk>/", annotations.edit_note, name="edit_note"),
    path("notes/<int:pk>/delete/", annotations.delete_note, name="delete_note"),
    path("agreement-lines/<int:pk>/remove/", annotations.remove_agreement, name="remove_agreement"),
    path("settings/holdings/", settings.settings, name="settings"),
    path("settings/holdings/custom-labels/", settings.custom_labels, name="custom_labels"),
]
for kind in ("package", "holding"):
    urlpatterns += [
        path(f"{kind}s/<int:pk>/tags/", annotations.change_tags, {"kind": kind}, name="tags"),
        path(f"{kind}s/<int:pk>/notes/new/", annotations.add_note, {"kind": kind}, name="add_note"),
        path(f"{kind}s/<int:pk>/agreements/new/", annotations.add_agreement, {"kind": kind}, name="add_agreement"),
    ]
for each in VOCABULARIES:
    base, name = f"settings/holdings/{each.path}", each.name
    urlpatterns += [
        path(f"{base}/new/", settings.edit_view(each), name=f"new_{name}"),
        path(f"{base}/<int:pk>/", settings.edit_view(each), name=f"edit_{name}"),
        path(f"{base}/<int:pk>/delete/", settings.delete_view(each), name=f"delete_{name}"),
    ]
