from django.urls import path

from catalog import views

app_name = "catalog"
urlpatterns = [
    path("bibs/", views.bibs, name="bibs"),
    path("authorities/", views.authorities, name="authorities"),
    path("browse/", views.browse, name="browse"),
    path("records/<int:record_id>/", views.record, name="record"),
    path("records/<int:record_id>/download/", views.download, name="download"),
    path("records/<int:record_id>/versions/", views.versions, name="versions"),
    path("records/<int:record_id>/versions/<int:version>/restore/", views.restore, name="restore"),
]
