from django.urls import path

from holdings.holdingsiq.views import connections, differences, vendor

app_name = "holdingsiq"
urlpatterns = [
    path("", connections.connections, name="connections"),
    path("new/", connections.edit, name="new"),
    path("<int:pk>/", connections.connection, name="connection"),
    path("<int:pk>/edit/", connections.edit, name="edit"),
    path("<int:pk>/remove/", connections.remove, name="remove"),
    path("<int:pk>/test/", connections.test, name="test"),
    path("<int:pk>/sync/", connections.sync, name="sync"),
    path("syncs/<int:job_id>/progress/", connections.progress, name="progress"),
    path("differences/", differences.report, name="differences"),
    path("differences/export/", differences.export, name="export_differences"),
    path("search/", vendor.search, name="search"),
    path("fetch/", vendor.fetch, name="fetch"),
    path("details/", vendor.details_notice, name="details"),
]
