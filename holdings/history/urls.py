from django.urls import path

from holdings.history import views

app_name = "history"
urlpatterns = [
    path("", views.changes, name="changes"),
    path("export/", views.export, name="export"),
]
