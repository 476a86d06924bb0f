from django.urls import path

from exports.eholdings import views

app_name = "eholdings"
urlpatterns = [
    path("", views.modal, name="modal"),
    path("start/", views.start, name="start"),
    path("preview/", views.preview, name="preview"),
    path("field-sets/recall/", views.recall_field_set, name="recall_field_set"),
    path("field-sets/save/", views.save_field_set, name="save_field_set"),
    path("field-sets/<int:pk>/delete/", views.delete_field_set, name="delete_field_set"),
]
