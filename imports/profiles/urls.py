from django.urls import path

from imports.profiles import views

app_name = "profiles"
urlpatterns = [
    path("", views.profile_list, name="list"),
    path("<slug:kind>/new/", views.add, name="add"),
    path("<slug:kind>/<slug:profile_id>/", views.detail, name="detail"),
    path("<slug:kind>/<slug:profile_id>/edit/", views.edit, name="edit"),
    path("<slug:kind>/<slug:profile_id>/copy/", views.copy, name="copy"),
    path("<slug:kind>/<slug:profile_id>/delete/", views.delete, name="delete"),
]
