from django.urls import path

from jobs import views

app_name = "jobs"
urlpatterns = [
    path("", views.job_list, name="list"),
    path("<int:job_id>/", views.job_detail, name="detail"),
    path("<int:job_id>/row/", views.job_row, name="row"),
    path("<int:job_id>/progress/", views.job_progress, name="progress"),
    path("<int:job_id>/toast/", views.job_toast, name="toast"),
    path("<int:job_id>/cancel/", views.cancel, name="cancel"),
    path("<int:job_id>/decision/", views.decide, name="decide"),
    path("<int:job_id>/run-again/", views.run_again, name="run_again"),
    path("<int:job_id>/files/<int:file_id>/", views.download, name="download"),
    path("<int:job_id>/zip/", views.download_all, name="download_all"),
]
