from django.urls import path

from catalog.instances import views

app_name = "instances"
urlpatterns = [
    path("new/", views.edit, name="new"),
    path("load/", views.load, name="load"),
    path("<uuid:uuid>/edit/", views.edit, name="edit"),
]
