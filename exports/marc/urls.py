from django.urls import path

from exports.eholdings import views as titles
from exports.marc import views
from exports.marc.picker import RecordFieldSetForm

_PICKER = {"picker": RecordFieldSetForm}

app_name = "marc_exports"
urlpatterns = [
    path("", views.start, name="start"),
    path("ticked/", views.ticked, name="ticked"),
    path("preview/", views.preview, name="preview"),
    path("field-sets/recall/", titles.recall_field_set, _PICKER, name="recall_field_set"),
    path("field-sets/save/", titles.save_field_set, _PICKER, name="save_field_set"),
    path("field-sets/<int:pk>/delete/", titles.delete_field_set, _PICKER, name="delete_field_set"),
    path("profiles/", views.profiles, name="profiles"),
    path("profiles/new/", views.edit_profile, name="new_profile"),
    path("profiles/<int:profile_id>/", views.edit_profile, name="edit_profile"),
    path("profiles/<int:profile_id>/delete/", views.delete_profile, name="delete_profile"),
]
