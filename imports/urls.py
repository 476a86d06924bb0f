from django.urls import path

from imports import views

app_name = "imports"
urlpatterns = [
    path("", views.start, name="start"),
    path("<int:job_id>/originals/", views.download_originals, name="originals"),
    path("<int:job_id>/originals/<int:position>/", views.download_originals, name="original"),
]
