from django.urls import URLPattern

app_name = "eholdings"
urlpatterns: list[URLPattern] = []
