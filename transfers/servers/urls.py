from django.urls import path

from transfers.servers import views

app_name = "servers"
urlpatterns = [
    path("<int:pk>/", views.server, name="server"),
    path("<int:pk>/host-key/", views.accept_host_key, name="accept_host_key"),
]
