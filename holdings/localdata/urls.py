from django.urls import path

from holdings.localdata import views

app_name = "localdata"
urlpatterns = [path("", views.load, name="load"), path("jobs/<int:job_id>/again/", views.load_again, name="load_again")]
