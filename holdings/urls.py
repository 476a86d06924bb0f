from django.urls import URLPattern

app_name = "holdings"
urlpatterns: list[URLPattern] = []
