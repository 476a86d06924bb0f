from django.urls import path

from exports.marc import views

app_name = "marc_exports"
urlpatterns = [
    path("", views.start, name="start"),
    path("ticked/", views.ticked, name="ticked"),
    path("profiles/", views.profiles, name="profiles"),
    path("profiles/new/", views.edit_profile, name="new_profile"),
    path("profiles/<int:profile_id>/", views.edit_profile, name="edit_profile"),
    path("profiles/<int:profile_id>/delete/", views.delete_profile, name="delete_profile"),
]
