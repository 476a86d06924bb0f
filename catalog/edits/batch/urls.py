from django.urls import path

from catalog.edits.batch import views

app_name = "batch"
urlpatterns = [
    path("", views.start, name="start"),
    path("ticked/", views.ticked, name="ticked"),
    path("rules/choices/", views.choices, name="choices"),
    path("rules/", views.saved_rules, name="saved_rules"),
    path("rules/new/", views.new_rules, name="new_rules"),
    path("rules/try/", views.trial, name="trial"),
    path("rules/<int:pk>/", views.edit_rules, name="edit_rules"),
    path("rules/<int:pk>/rows/", views.rows, name="rows"),
    path("rules/<int:pk>/delete/", views.delete_rules, name="delete_rules"),
]
