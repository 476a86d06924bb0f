from django.urls import path

from exports.oai import endpoint, views

app_name = "oai"
urlpatterns = [
    path("oai/<str:secret>", endpoint.answer, name="answer"),
    # Some harvesters add a slash.
    path("oai/<str:secret>/", endpoint.answer, name="answer_with_slash"),
    path("feeds/oai-pmh/new/", views.edit, name="new"),
    path("feeds/oai-pmh/<int:pk>/", views.detail, name="feed"),
    path("feeds/oai-pmh/<int:pk>/counts/", views.counts, name="counts"),
    path("feeds/oai-pmh/<int:pk>/pending/", views.pending, name="pending"),
    path("feeds/oai-pmh/<int:pk>/edit/", views.edit, name="edit"),
    path("feeds/oai-pmh/<int:pk>/renew/", views.renew, name="renew"),
    path("feeds/oai-pmh/<int:pk>/revoke/", views.revoke, name="revoke"),
    path("feeds/oai-pmh/<int:pk>/carry-on/", views.carry_on, name="carry_on"),
    path("feeds/oai-pmh/<int:pk>/delete/", views.delete, name="delete"),
]
