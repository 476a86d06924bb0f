from django.urls import URLPattern

app_name = "kbart"
urlpatterns: list[URLPattern] = []
