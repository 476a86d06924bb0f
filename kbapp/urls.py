from django.urls import include, path

from catalog.edits.pruning.views import prune
from jobs import handover
from kbapp import errors, mail, views
from kbapp.api import api, folio_api

handler400 = errors.unreadable
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.crashed

urlpatterns = [
    path("", views.home, name="home"),
    path("failures/<int:job_id>/dismiss/", views.dismiss_failure, name="dismiss_failure"),
    path("health", views.health, name="health"),
    path("ready", views.ready, name="ready"),
    path("status/", views.system_status, name="status"),
    path("status/prune/", prune, name="prune"),
    path("status/test-mail/", mail.send_test_mail, name="send_test_mail"),
    path("api-docs/", views.api_docs, name="api_docs"),
    path("api/", api.urls),
    path("data-export-spring/", folio_api.urls),
    path("accounts/users/<int:user_id>/hand-over/", handover.hand_over, name="hand_over"),
    path("accounts/", include("accounts.urls")),
    path("jobs/", include("jobs.urls")),
    path("", include("holdings.urls")),
    path("kbart/", include("holdings.kbart.urls")),
    path("local-data/", include("holdings.localdata.urls")),
    path("holdingsiq/", include("holdings.holdingsiq.urls")),
    path("title-changes/", include("holdings.history.urls")),
    path("catalog/", include("catalog.urls")),
    path("searches/", include("catalog.search.urls")),
    path("catalog/records/", include("catalog.edits.record_editor.urls")),
    path("batch-edit/", include("catalog.edits.batch.urls")),
    path("instances/", include("catalog.instances.urls")),
    path("authority-control/", include("catalog.linking.urls")),
    path("edits/", include("catalog.edits.urls")),
    path("imports/", include("imports.urls")),
    path("servers/", include("transfers.servers.urls")),
    path("sources/", include("imports.sources.urls")),
    path("profiles/", include("imports.profiles.urls")),
    path("exports/eholdings/", include("exports.eholdings.urls")),
    path("exports/marc/", include("exports.marc.urls")),
    path("overlap/", include("exports.overlap.urls")),
    path("feeds/", include("exports.feeds.urls")),
    path("", include("exports.oai.urls")),
    path("feeds/", include("exports.feeds.destinations.urls")),
]
