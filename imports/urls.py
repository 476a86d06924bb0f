from django.urls import path

from imports import views
from imports.record_sets import views as sets

app_name = "imports"
urlpatterns = [
    path("", views.start, name="start"),
    path("sets/", sets.record_sets, name="record_sets"),
    path("sets/<int:pk>/", sets.record_set, name="record_set"),
    path("sets/new/", sets.edit_supplier, name="add_supplier"),
    path("sets/<int:pk>/edit/", sets.edit_supplier, name="edit_supplier"),
    path("sets/<int:pk>/delete/", sets.delete_supplier, name="delete_supplier"),
    path("sets/<int:pk>/package/", sets.tie, name="tie"),
    path("sets/<int:pk>/compare/", sets.compare, name="compare"),
    path("sets/<int:pk>/withdraw/", sets.preview_withdrawal, name="preview_withdrawal"),
    path("<int:job_id>/originals/", views.download_originals, name="originals"),
    path("<int:job_id>/originals/<int:position>/", views.download_originals, name="original"),
]
