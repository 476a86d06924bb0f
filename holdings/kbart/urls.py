from django.urls import path

from holdings.kbart import views

app_name = "kbart"
urlpatterns = [path("", views.load, name="load")]
