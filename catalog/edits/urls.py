from django.urls import path

from catalog.edits import views

app_name = "edits"
urlpatterns = [
    path("<int:job_id>/run-for-real/", views.run_for_real, name="run_for_real"),
    path("<int:job_id>/preview-undo/", views.preview_undo, name="preview_undo"),
    path("<int:job_id>/cancel/", views.cancel, name="cancel"),
    path("<int:job_id>/log.csv", views.log_csv, name="log_csv"),
    path("<int:job_id>/log/<int:position>/", views.entry, name="entry"),
]
