from django.urls import path

from exports.overlap import views

app_name = "overlap"
urlpatterns = [
    path("", views.report, name="report"),
    path("export/", views.export, name="export"),
]
