from django.urls import path

from imports.sources import views

app_name = "sources"
urlpatterns = [
    path("", views.source_list, name="list"),
    path("add/", views.edit, name="add"),
    path("add-many/", views.add_many, name="add_many"),
    path("fetch/", views.fetch_every, name="fetch_all"),
    path("digest/", views.digest, name="digest"),
    path("<int:pk>/", views.detail, name="detail"),
    path("<int:pk>/edit/", views.edit, name="edit"),
    path("<int:pk>/delete/", views.delete, name="delete"),
    path("<int:pk>/fetch/", views.fetch, name="fetch"),
    path("<int:pk>/test/", views.test, name="test"),
    path("<int:pk>/files/<int:arrival_id>/decide/", views.decide, name="decide"),
]
