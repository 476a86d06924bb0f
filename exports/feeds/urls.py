from django.urls import path

from exports.feeds import views

app_name = "feeds"
urlpatterns = [
    path("", views.consumer_list, name="consumers"),
    path("saved/from-job/<int:job_id>/", views.save_job, name="save_job"),
    path("saved/title-changes/", views.schedule_title_changes, name="schedule_title_changes"),
    path("saved/<int:pk>/", views.saved_detail, name="saved_detail"),
    path("saved/<int:pk>/edit/", views.edit_saved, name="edit_saved"),
    path("saved/<int:pk>/run/", views.run_saved, name="run_saved"),
    path("saved/<int:pk>/delete/", views.delete_saved, name="delete_saved"),
    path("streams/new/", views.new_stream, name="new_stream"),
    path("streams/<int:pk>/", views.stream_detail, name="stream"),
    path("streams/<int:pk>/pending/", views.pending, {"preview": False}, name="pending"),
    path("streams/<int:pk>/preview/", views.pending, {"preview": True}, name="preview"),
    path("streams/<int:pk>/export/", views.export_changes, name="export_changes"),
    path("streams/<int:pk>/reset/", views.reset_stream, name="reset_stream"),
    path("streams/<int:pk>/carry-on/", views.carry_on, name="carry_on"),
    path("streams/<int:pk>/delete/", views.delete_stream, name="delete_stream"),
]
