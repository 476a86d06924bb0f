from ninja import Router

from holdings.api import annotations, packages, settings, titles

router = Router(tags=["Knowledge base"])
for module in (packages, titles, annotations, settings):
    router.add_router("", module.router, tags=["Knowledge base"])
