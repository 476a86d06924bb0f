from django.urls import URLPattern

app_name = "holdingsiq"
urlpatterns: list[URLPattern] = []
