from django.urls import path

from catalog.edits.record_editor import views

app_name = "record_editor"
urlpatterns = [
    path("new/<slug:record_type>/", views.new, name="new"),
    path("<int:record_id>/edit/", views.record, name="record"),
    path("<int:record_id>/merge/", views.merge, name="merge"),
    path("<int:record_id>/status/", views.operate, name="operate"),
]
