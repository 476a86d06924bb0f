from django.urls import path, re_path

from catalog.linking import views

app_name = "linking"
urlpatterns = [
    path("", views.review_list, name="review"),
    path("decide/", views.decide, name="decide"),
    re_path(r"^headings/(?P<heading_id>-?[0-9]{1,19})/$", views.heading, name="heading"),
    path("authorities/<int:record_id>/", views.linked_titles, name="titles"),
    path("reports/", views.reports, name="reports"),
    path("relink/", views.relink, name="relink"),
]
