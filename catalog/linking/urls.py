from django.urls import path, register_converter
from django.urls.converters import IntConverter

from catalog.linking import views


class HeadingId(IntConverter):
    """A hash of the heading, so it may be negative."""

    regex = "-?[0-9]{1,19}"


register_converter(HeadingId, "signed")

app_name = "linking"
urlpatterns = [
    path("", views.review_list, name="review"),
    path("decide/", views.decide, name="decide"),
    path("headings/<signed:heading_id>/", views.heading, name="heading"),
    path("authorities/<int:record_id>/", views.linked_titles, name="titles"),
    path("reports/", views.reports, name="reports"),
    path("relink/", views.relink, name="relink"),
]
