from django.urls import path

from imports import views

app_name = "imports"
urlpatterns = [
    path("", views.start, name="start"),
    path("<int:job_id>/run-for-real/", views.run_for_real, name="run_for_real"),
    path("<int:job_id>/undo/", views.undo, name="undo"),
    path("<int:job_id>/log.csv", views.log_csv, name="log_csv"),
    path("<int:job_id>/originals/", views.originals, name="originals"),
    path("<int:job_id>/log/<int:position>/", views.entry, name="entry"),
    path("<int:job_id>/log/<int:position>/original/", views.originals, name="original"),
]
