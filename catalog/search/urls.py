from django.urls import path

from catalog.search import views

app_name = "search"
urlpatterns = [
    path("", views.saved_searches, name="saved"),
    path("new/", views.edit_saved, name="new_saved"),
    path("<int:pk>/", views.edit_saved, name="edit_saved"),
    path("<int:pk>/delete/", views.delete_saved, name="delete_saved"),
    path("scan/", views.scan, name="scan"),
    path("index/", views.index, name="index"),
]
