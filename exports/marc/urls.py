from django.urls import URLPattern

app_name = "marc_exports"
urlpatterns: list[URLPattern] = []
