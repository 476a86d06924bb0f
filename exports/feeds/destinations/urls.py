from django.urls import path

from exports.feeds.destinations import pulling, views

app_name = "destinations"
urlpatterns = [
    path("saved/<int:saved_id>/destination/", views.edit, name="edit"),
    path("saved/<int:saved_id>/destination/remove/", views.remove, name="remove"),
    path("saved/<int:saved_id>/destination/revoke/", views.revoke, name="revoke"),
    path("saved/<int:saved_id>/deliveries/retry/", views.retry, name="retry"),
    path("saved/<int:saved_id>/deliveries/<int:number>/again/", views.send_again, name="send_again"),
    path("latest/<int:pk>/<str:secret>", pulling.latest, name="latest"),
    path("link/<int:pk>/<str:secret>", pulling.link, name="link"),
]
