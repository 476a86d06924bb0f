from django.urls import include, path

urlpatterns = [
    path("", include("holdings.urls")),
    path("kbart/", include("holdings.kbart.urls")),
    path("holdingsiq/", include("holdings.holdingsiq.urls")),
    path("catalog/", include("catalog.urls")),
    path("instances/", include("catalog.instances.urls")),
    path("authority-control/", include("catalog.linking.urls")),
    path("imports/", include("imports.urls")),
    path("profiles/", include("imports.profiles.urls")),
    path("exports/eholdings/", include("exports.eholdings.urls")),
    path("exports/marc/", include("exports.marc.urls")),
    path("overlap/", include("exports.overlap.urls")),
    path("feeds/", include("exports.feeds.urls")),
]
