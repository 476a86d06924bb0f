from django.urls import path

from holdings.kbart import views

app_name = "kbart"
urlpatterns = [path("", views.load, name="load"), path("jobs/<int:job_id>/again/", views.load_again, name="load_again")]
